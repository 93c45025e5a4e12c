"""Recognising a model request, and taking it through the gate. Every client's listener sends it by `ModelRequest`.

Nothing here runs as a hook of `Hooks`. One failure would detach those, and later requests would pass the gate unasked.
"""

import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.http.api_keys import Headers, keys_in
from toolwatch.probe.http.exchange import Exchange, report_unread
from toolwatch.probe.link.gate import gate
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol.events import logger
from toolwatch.protocol.http_steps import GivenReply, refusal
from toolwatch.protocol.proxy_routes import HEARD_HEADER, upstream_address
from toolwatch.protocol.recognising import UNREAD, is_model_path, is_poll, recognise
from toolwatch.values.errors import describe

_Listen = Callable[[Exchange, Any], None]
_latest: ContextVar["ModelRequest | None"] = ContextVar("toolwatch_model_request", default=None)


class ModelRequest:
    """A request that a client is about to send to a model."""

    def __init__(self, api: str, url: str, body: bytes, is_proxied: bool) -> None:
        self._api, self._url = api, url
        self.added_headers = {HEARD_HEADER: "1"} if is_proxied else {}
        """The listener adds them to the request."""
        self._body: bytes | None = body
        self.exchange: Exchange | None = None
        """While it is being sent, unless it could not be reported."""

    def send(self, send: Callable[[], Any], give: Callable[[GivenReply], Any], listen: _Listen) -> Any:
        """Return the client's response: from `send`, or from `give` if the gate answers in the provider's place."""
        with self._sending() as reply:
            if self.exchange and self.exchange.verdict_wait:
                reply = self.exchange.verdict_wait.wait()
            return self._heard(give(reply) if reply else send(), listen, was_sent=not reply)

    async def send_async(
        self, send: Callable[[], Awaitable[Any]], give: Callable[[GivenReply], Awaitable[Any]], listen: _Listen
    ) -> Any:
        with self._sending() as reply:
            if self.exchange and self.exchange.verdict_wait:
                reply = await self.exchange.verdict_wait.wait_async()
            return self._heard(await (give(reply) if reply else send()), listen, was_sent=not reply)

    def is_being_sent_as(self, url: str, body: bytes) -> bool:
        """One client can be another's transport, as aiohttp is for httpx in the OpenAI SDK."""
        return self._body is not None and (url == self._url or (bool(body) and body == self._body))

    @contextmanager
    def _sending(self) -> Iterator[GivenReply | None]:
        """Report the request, and its failure if the block raises. Yields a refusal if it must ask and cannot."""
        refused = None
        try:
            self.exchange = Exchange(self._api, self._url, self._body or b"")
        except Exception as error:
            logger.debug("A model request could not be reported", exc_info=True)
            report_unread("A model request", self._url)
            if gate.fails_closed:
                refused = refusal(f"toolwatch did not send this request, as it failed to check it: {describe(error)}")
        _latest.set(self)
        try:
            yield refused
        except BaseException as error:
            if self.exchange:
                self.exchange.fail(error)
            raise
        finally:
            self._body = self.exchange = None  # Copies of this context live on, for example with a pooled connection.

    def _heard(self, response: Any, listen: _Listen, was_sent: bool) -> Any:
        if self.exchange and self._api == UNREAD:
            if was_sent:
                report_unread("A model request", self._url)
            self.exchange.close()
        elif self.exchange:
            try:
                listen(self.exchange, response)
            except Exception as error:
                self.exchange.give_up(describe(error))
        return response


def model_request(
    method: object, url: object, get_body: Callable[[], object], get_headers: Callable[[], Headers]
) -> ModelRequest | None:
    """The request, if it is one to a model that is not being reported yet. One that cannot be read gets a notice."""
    method = str(method).upper()
    if not (viewer.watching or gate.fails_closed) or method not in ("POST", "GET"):
        return None
    address, path, is_proxied = _destination(url)
    recognised = None
    if is_poll(method, path):
        recognised = "poll", b""
    elif method == "POST":
        try:
            recognised = recognise(path, get_body) or ((UNREAD, b"") if is_model_path(path) else None)
        except Exception:
            logger.debug("The body of a model request could not be read", exc_info=True)
            recognised = UNREAD, b""
    if not recognised or ((outer := _latest.get()) and outer.is_being_sent_as(address, recognised[1])):
        return None
    if recognised[0] == UNREAD and is_proxied:  # The proxy gets the body as bytes, whatever it is here.
        return None
    if recognised[0] == UNREAD and not gate.is_on:
        report_unread("A model request", address)
        return None
    with suppress(AttributeError, TypeError, ValueError):  # The client says what is wrong with bad headers.
        for key in keys_in(get_headers()):
            viewer.send_secret(key)
    return ModelRequest(recognised[0], address, recognised[1], is_proxied)


def follow_websockets(hooks: Hooks, owner: object, name: str, url_in: Callable[..., object]) -> None:
    """Name each WebSocket that this method opens to a model. `url_in` is given the method's arguments.

    What passes through one is not read and cannot be held, so it is refused where the gate fails closed.
    """

    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def connect(*args: Any, **kwargs: Any) -> Any:
            address, path, is_proxied = _destination(hooks.run(partial(url_in, *args, **kwargs)))
            if is_model_path(path) and not is_proxied:
                report_unread("A WebSocket", address)
                if gate.fails_closed:
                    raise RuntimeError(f"toolwatch cannot limit, pause or replay a WebSocket, so it refused {address}")
            return original(*args, **kwargs)

        return connect

    hooks.wrap(owner, name, wrap)


def _destination(url: object) -> tuple[str, str, bool]:
    """The address, its path, and whether the request goes there by way of the run's proxy.

    The address has no password before the host and no query, since these can hold a key.
    """
    try:
        parts = urlsplit(str(url))
    except ValueError:  # The client will raise its own error.
        return "", "", False
    if gate.proxy_routes and (upstream := upstream_address(json.loads(gate.proxy_routes), parts.path)):
        return upstream, urlsplit(upstream).path, True
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}", parts.path, False
