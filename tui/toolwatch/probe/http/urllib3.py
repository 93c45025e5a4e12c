"""Model requests that are made with urllib3, and so with requests and boto3."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from typing import Any

from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.http import response_tap
from toolwatch.probe.http.exchange import Exchange
from toolwatch.probe.http.given_reply import AnsweringSocket
from toolwatch.probe.http.model_request import model_request
from toolwatch.probe.link.gate import gate
from toolwatch.protocol.http_steps import GivenReply
from toolwatch.protocol.recognising import is_model_path

_USUAL_PORTS = {"http": 80, "https": 443}
_latest_url = ContextVar("toolwatch_urllib3_url", default="")


def attach(hooks: Hooks) -> None:
    """`_make_request` is one attempt: retries and redirects happen around it."""

    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def make_request(pool: Any, conn: Any, method: str, url: str, *args: Any, **options: Any) -> Any:
            open_tunnel = getattr(conn, "__dict__", {}).pop("toolwatch_open_tunnel", None)

            def attempt() -> Any:
                return original(pool, conn, method, url, *args, **options)

            def send() -> Any:
                if open_tunnel:
                    open_tunnel()
                return attempt()

            def give(reply: GivenReply) -> Any:
                conn.close()
                conn.sock, conn.is_verified = AnsweringSocket(reply), True
                return attempt()

            request = hooks.attached and model_request(
                method, _address(pool, url), lambda: options.get("body"), lambda: (options.get("headers") or {}).items()
            )
            if request and request.added_headers:
                options["headers"] = (options.get("headers") or {}).copy()
                options["headers"].update(request.added_headers)
            return request.send(send, give, listen) if request else send()

        return make_request

    def put_off(original: Callable[..., None]) -> Callable[..., None]:
        """A tunnel through a proxy is opened before the attempt. It is put off until then, so that it waits for the
        verdict and its failure is the request's. With the gate off, other traffic is left alone.
        """

        def prepare_proxy(pool: Any, conn: Any) -> None:
            if hooks.attached and (gate.is_on or is_model_path(_latest_url.get().partition("?")[0])):
                conn.toolwatch_open_tunnel = partial(original, pool, conn)
            else:
                original(pool, conn)

        return prepare_proxy

    def note_url(original: Callable[..., Any]) -> Callable[..., Any]:
        def urlopen(pool: Any, method: str, url: str, *args: Any, **options: Any) -> Any:
            _latest_url.set(str(url))
            return original(pool, method, url, *args, **options)

        return urlopen

    def listen(exchange: Exchange, response: Any) -> None:
        if is_version_1:  # The attempt gives the response of `http.client`, and urllib3's own is made from that.
            response.toolwatch_exchange = exchange
        else:
            response_tap.listen(exchange, response)

    def listen_in_version_1(original: Callable[..., Any]) -> Callable[..., Any]:
        def from_httplib(cls: type, r: Any, **options: Any) -> Any:
            exchange = vars(r).pop("toolwatch_exchange", None)
            response = original(cls, r, **options)
            if exchange:
                response_tap.listen(exchange, response)
            return response

        return from_httplib

    urllib3 = import_module("urllib3")
    hooks.wrap(urllib3.HTTPConnectionPool, "_make_request", wrap)
    hooks.wrap(urllib3.HTTPSConnectionPool, "urlopen", note_url)
    hooks.wrap(urllib3.HTTPSConnectionPool, "_prepare_proxy", put_off)
    if is_version_1 := hasattr(urllib3.HTTPResponse, "from_httplib"):
        hooks.wrap(urllib3.HTTPResponse, "from_httplib", listen_in_version_1)


def _address(pool: Any, url: str) -> str:
    if not url.startswith("/"):  # A proxy is sent the whole address.
        return url
    host = f"[{pool.host}]" if ":" in pool.host else pool.host
    port = "" if pool.port in (None, _USUAL_PORTS.get(pool.scheme)) else f":{pool.port}"
    return f"{pool.scheme}://{host}{port}{url}"
