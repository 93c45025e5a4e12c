"""Model requests that are made with aiohttp."""

import json
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.http.api_keys import Headers
from toolwatch.probe.http.exchange import Exchange
from toolwatch.probe.http.given_reply import as_sent
from toolwatch.probe.http.model_request import ModelRequest, follow_websockets, model_request
from toolwatch.protocol.http_steps import GivenReply

_VCR_STUBS = "vcr.stubs.aiohttp_stubs"
_CLOSED_BY_PROGRAM = "Connection closed"
"""The error that aiohttp gives a response's reader when the program itself closes the response."""


def attach(hooks: Hooks) -> None:
    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        async def request(session: Any, method: str, str_or_url: Any, *args: Any, **options: Any) -> Any:
            async def send(session: Any = session) -> Any:
                try:
                    return await original(session, method, str_or_url, *args, **options)
                except aiohttp.ClientResponseError as error:  # With `raise_for_status`, there is no response.
                    if recognised and recognised.exchange and error.status >= 400:
                        recognised.exchange.respond(error.status, error.headers or {})
                    raise

            async def give(reply: GivenReply) -> Any:
                stand_in = object.__new__(type(session))  # Other tasks go on using the session and its connector.
                vars(stand_in).update(vars(session), _connector=_answering_connector(reply))
                try:
                    return await send(stand_in)
                finally:
                    stand_in._connector = None  # It then counts as closed.

            recognised = _recognise(session, method, str_or_url, options) if hooks.attached else None
            if recognised and recognised.added_headers:
                options["headers"] = import_module("multidict").CIMultiDict(options.get("headers") or {})
                options["headers"].update(recognised.added_headers)
            return await (recognised.send_async(send, give, _listen) if recognised else send())

        return request

    def attach_to_vcr(hooks: Hooks) -> None:
        """vcrpy puts a function of its own in place of `_request`, and does not call ours for a reply that it plays."""
        hooks.wrap(sys.modules[_VCR_STUBS], "vcr_request", lambda make: lambda *args: wrap(make(*args)))

    aiohttp = import_module("aiohttp")
    hooks.wrap(aiohttp.ClientSession, "_request", wrap)
    with hooks.optional() as detail:
        follow_websockets(detail, aiohttp.ClientSession, "_ws_connect", lambda session, url, *_, **__: url)
    with hooks.optional() as detail:
        detail.after_import(_VCR_STUBS, attach_to_vcr)


def _recognise(session: Any, method: str, url: Any, options: dict[str, Any]) -> ModelRequest | None:
    def body() -> object:
        if options.get("json") is None:
            data = options.get("data")
            # `JsonPayload` and `StringPayload` are among these.
            return data._value if isinstance(data, import_module("aiohttp").BytesPayload) else data
        try:
            return json.dumps(options["json"], default=str)
        except (TypeError, ValueError):  # Only the session's own serializer can write it, if any can.
            return None

    def headers() -> Headers:
        given = options.get("headers")
        pairs = given.items() if isinstance(given, Mapping) else given if isinstance(given, list | tuple) else ()
        return [*session.headers.items(), *pairs]

    try:
        address = getattr(session, "_build_url", str)(url)
    except (TypeError, ValueError, AssertionError):  # aiohttp will raise its own error.
        return None
    return model_request(method, address, body, headers)


def _answering_connector(reply: GivenReply) -> Any:
    """A connector that opens nothing. Its connection drops what is written, and has already received the reply."""

    class Transport(sys.modules["asyncio"].Transport):  # type: ignore[misc]
        def is_closing(self) -> bool:
            return False

        def _ignore(self, *args: Any) -> None:
            pass

        write = writelines = pause_reading = resume_reading = close = abort = _ignore

    class Connector(sys.modules["aiohttp"].BaseConnector):  # type: ignore[misc]
        async def _create_connection(self, *args: Any, **kwargs: Any) -> Any:
            protocol = self._factory()
            protocol.connection_made(Transport())
            protocol.data_received(as_sent(reply))
            return protocol

    return Connector(force_close=True)


def _listen(exchange: Exchange, response: Any) -> None:
    """Report the body as it arrives, by giving this one response's reader a subclass. It has no room for attributes."""
    exchange.respond(response.status, response.headers)
    reader = response.content
    # A middleware or vcrpy may have read the body already.
    exchange.receive(getattr(response, "_body", None) or b"".join(getattr(reader, "_buffer", ())))
    if reader.is_eof():
        exchange.finish()
        return
    if error := reader.exception():
        exchange.fail(error)
        return
    base: Any = type(reader)
    connection_error = import_module("aiohttp").ClientConnectionError

    class StreamReader(base):  # type: ignore[misc]
        __slots__ = ()

        def feed_data(self, data: bytes, *args: Any) -> Any:
            exchange.receive(bytes(data))
            return super().feed_data(data, *args)

        def feed_eof(self) -> None:
            exchange.finish()
            super().feed_eof()

        def set_exception(self, error: BaseException, *args: Any) -> None:
            if type(error) is connection_error and str(error) == _CLOSED_BY_PROGRAM:
                exchange.close()
            else:
                exchange.fail(error)
            super().set_exception(error, *args)

        async def _wait(self, *args: Any) -> None:
            try:
                await super()._wait(*args)
            except TimeoutError as error:  # The total timeout is raised here, and never set on the reader.
                exchange.fail(error)
                raise

    reader.__class__ = StreamReader
