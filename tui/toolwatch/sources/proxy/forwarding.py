"""Taking one request from the program to its upstream, and the reply back."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from aiohttp import ClientError, ClientResponse, ClientResponseError, ClientSession, StreamReader, web
from aiohttp.http import HttpProcessingError
from yarl import URL

from toolwatch.protocol.events import notice
from toolwatch.protocol.http_steps import GivenReply, refusal, unread_notice
from toolwatch.protocol.proxy_routes import HEARD_HEADER, proxy_path, upstream_address
from toolwatch.protocol.recognising import UNREAD, is_api_path, is_model_path, is_poll, recognise
from toolwatch.sources.proxy import websocket
from toolwatch.sources.proxy.entrance import Entrance
from toolwatch.sources.proxy.headers import forwarded
from toolwatch.sources.proxy.hearing import HeardExchange, Hearing
from toolwatch.sources.proxy.unpacking import MAX_BYTES, Unpacker
from toolwatch.values.errors import describe

_FAILURES = ClientError, HttpProcessingError, OSError, ValueError
_QUERY = re.compile(r"\?[^\s'\"]*")
_FORBIDDEN = "toolwatch forwards only what is sent to the addresses that it gave this run's program."


class PassedResponse(web.StreamResponse):
    """An upstream's response. aiohttp gives each response some headers of its own, which this one must not have."""

    lacks: tuple[str, ...] = ()


class Forwarder:
    def __init__(self, entrance: Entrance, hearing: Hearing, session: ClientSession) -> None:
        self._entrance, self._hearing, self._session = entrance, hearing, session
        self._unreachable: set[str] = set()
        self.was_used = False

    async def handle(self, request: web.Request) -> web.StreamResponse:
        """It is cancelled when the program hangs up. That withdraws a held request, and ends one that was sent."""
        address = upstream_address(self._entrance.routes, request.raw_path.partition("?")[0])
        if address is None:
            return _given(refusal(_FORBIDDEN) | {"status": 403})
        self.was_used = True
        if request.headers.get("upgrade", "").lower() == "websocket":
            return await self._open_websocket(request, address)
        await self._hearing.keep_up()
        start, api, body = await _recognise(request, urlsplit(address).path)
        if api:
            self._hearing.learn_keys(request.headers)
        heard = HeardExchange(self._hearing, api, address, body) if api else None
        try:
            if heard and (reply := await heard.verdict()):
                response = _given(reply)
                heard.respond(response.status, response.headers)
                heard.receive(reply["body"].encode("latin-1"))
                heard.end()
                return response
            if api == UNREAD:
                self._hearing.say(unread_notice("A model request", address))
            return await self._forward(request, address, start, heard)
        finally:
            if heard:
                heard.end(closed=True)

    async def _forward(
        self, request: web.Request, address: str, start: bytes, heard: HeardExchange | None
    ) -> web.StreamResponse:
        try:
            upstream = await self._session.request(
                request.method,
                _with_query(address, request),
                headers=forwarded(request.headers),
                data=(start or None) if request.content.at_eof() else _whole_body(start, request.content),
                allow_redirects=False,
                proxy=self._entrance.network.proxy_for(address),
            )
        except _FAILURES as error:
            return self._fail(request, address, error, heard)
        async with upstream:
            if heard:
                heard.respond(upstream.status, upstream.headers)
            response = self._response_like(upstream)
            with suppress(ConnectionError):  # The program has hung up.
                await response.prepare(request)
                await self._stream(request, upstream.content, response, heard)
            return response

    async def _stream(
        self, request: web.Request, content: StreamReader, response: PassedResponse, heard: HeardExchange | None
    ) -> None:
        """Each step is reported before the program gets it, so it comes before the program's next request."""
        while True:
            failure = None
            try:
                piece = await content.readany()
            except _FAILURES as error:  # aiohttp raises it ahead of the data that came before it.
                piece, failure = b"".join(getattr(content, "_buffer", ())), error
            is_last = content.at_eof()
            if heard:
                heard.receive(piece)
                if failure or is_last:
                    heard.end(error=failure and _cause(failure))
            await response.write(piece)
            if failure:
                _hang_up(request)
            if failure or is_last:
                return
            await self._hearing.keep_up()

    def _response_like(self, upstream: ClientResponse) -> PassedResponse:
        response = PassedResponse(status=upstream.status, reason=upstream.reason, headers=forwarded(upstream.headers))
        response.lacks = tuple(name for name in ("Content-Type", "Date", "Server") if name not in upstream.headers)
        if 300 <= upstream.status < 400 and (location := upstream.headers.get("location")):
            with suppress(ValueError):  # The program must end up where it would have, and still be heard.
                target = urljoin(str(upstream.url), location)
                path = proxy_path(self._entrance.routes, target)
                response.headers["Location"] = f"http://{self._entrance.host}{path}" if path else target
        return response

    async def _open_websocket(self, request: web.Request, address: str) -> web.StreamResponse:
        if is_model_path(address):
            self._hearing.say(unread_notice("A WebSocket", address))
            if self._hearing.gate.settings.always_on:
                return _given(refusal(f"toolwatch cannot limit, pause or replay a WebSocket, so it refused {address}"))
        try:
            upstream = await self._session.ws_connect(
                _with_query(address, request),
                headers=forwarded(request.headers),
                protocols=request.headers.get("sec-websocket-protocol", "").replace(",", " ").split(),
                proxy=self._entrance.network.proxy_for(address),
                max_msg_size=MAX_BYTES,
            )
        except ClientResponseError as error:
            return web.Response(status=error.status if error.status >= 400 else 502)
        except _FAILURES as error:
            return self._fail(request, address, error, None)
        async with upstream:
            return await websocket.join(request, upstream)

    def _fail(self, request: web.Request, address: str, error: Exception, heard: HeardExchange | None) -> web.Response:
        """The program gets a broken connection, as it would have. That cannot carry the cause, so the run shows it."""
        host = urlsplit(address).netloc
        if heard:
            heard.end(error=_cause(error))
        elif host not in self._unreachable:
            self._unreachable.add(host)
            self._hearing.say(notice(f"The proxy got no reply from {host}: {_cause(error)}"))
        _hang_up(request)
        return web.Response(status=502)


async def _recognise(request: web.Request, path: str) -> tuple[bytes, str | None, bytes]:
    """What had to be read of the request's body, and for a model request its API and its unpacked body."""
    if HEARD_HEADER in request.headers:
        return b"", None, b""
    if is_poll(request.method, path):
        return b"", "poll", b""
    if request.method != "POST":
        return b"", None, b""
    pieces = bytearray()
    while is_api_path(path) and len(pieces) < MAX_BYTES and (piece := await request.content.readany()):
        pieces += piece
    start, recognised = bytes(pieces), None
    if request.content.at_eof():
        with suppress(Exception):  # Each decompressor has errors of its own.
            recognised = recognise(path, lambda: Unpacker(request.headers.get("content-encoding", "")).unpack(start))
    api, body = recognised or (UNREAD if is_model_path(path) else None, b"")
    return start, api, body


async def _whole_body(start: bytes, rest: StreamReader) -> AsyncIterator[bytes]:
    yield start
    async for piece in rest.iter_any():
        yield piece


def _with_query(address: str, request: web.Request) -> URL:
    return URL(address + "".join(request.raw_path.partition("?")[1:]), encoded=True)


def _given(reply: GivenReply) -> web.Response:
    return web.Response(status=reply["status"], headers=reply["headers"], body=reply["body"].encode("latin-1"))


def _hang_up(request: web.Request) -> None:
    if request.transport:
        request.transport.close()


def _cause(error: Exception) -> str:
    """aiohttp's errors may quote a whole address, and a query can hold a key."""
    if isinstance(error, ClientResponseError):
        return f"{type(error).__name__}: {error.status} {error.message}"
    return _QUERY.sub("", describe(error))
