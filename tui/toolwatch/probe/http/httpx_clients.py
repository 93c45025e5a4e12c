"""Listening to the clients of httpx and of httpx2, which have the same shape."""

from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from itertools import islice
from typing import Any

from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.http.exchange import Exchange
from toolwatch.probe.http.model_request import ModelRequest, model_request
from toolwatch.protocol.http_steps import GivenReply

_ERROR_READ_S = 0.025
_ERROR_CHUNKS = 4


def attach_to_clients(hooks: Hooks, httpx: Any) -> None:
    """`_send_single_request` is one attempt, after authentication and before redirects, whatever the transport."""
    sync_tap = type("SyncTap", (_SyncTap, httpx.SyncByteStream), {})
    async_tap = type("AsyncTap", (_AsyncTap, httpx.AsyncByteStream), {})

    def recognise(request: Any) -> ModelRequest | None:
        def body() -> object:
            """Only a body that is in memory. The request that follows a redirect has it as a stream alone."""
            if isinstance(request.stream, httpx.ByteStream):
                return b"".join(request.stream)
            return getattr(request, "_content", None)

        recognised = model_request(request.method, request.url, body, request.headers.items) if hooks.attached else None
        if recognised:
            request.headers.update(recognised.added_headers)
        return recognised

    def given(client: Any, request: Any, reply: GivenReply) -> Any:
        stream = httpx.ByteStream(reply["body"].encode("latin-1"))
        response = httpx.Response(reply["status"], headers=reply["headers"], stream=stream, request=request)
        response.default_encoding, response.elapsed = client._default_encoding, timedelta()
        return response

    def listen(tap: type[_BodyTap], exchange: Exchange, response: Any) -> None:
        exchange.respond(response.status_code, response.headers)
        if response.is_closed:  # A mock transport's reply comes already read.
            exchange.receive(getattr(response, "_content", b""))
            exchange.finish()
            return
        decoder = None
        if "content-encoding" in response.headers:
            # A second decoder of the client's own kind knows every compression that the client has asked for.
            copy = httpx.Response(response.status_code, headers=response.headers, stream=httpx.ByteStream(b""))
            decoder = copy._get_content_decoder()
            exchange.unpack = decoder.decode
        response.stream = tap(response, exchange, decoder)

    def wrap_sync(original: Callable[..., Any]) -> Callable[..., Any]:
        def send(client: Any, request: Any) -> Any:
            send = partial(original, client, request)
            if (recognised := recognise(request)) is None:
                return send()
            return recognised.send(send, partial(given, client, request), partial(listen, sync_tap))

        return send

    def wrap_async(original: Callable[..., Any]) -> Callable[..., Any]:
        async def send(client: Any, request: Any) -> Any:
            async def give(reply: GivenReply) -> Any:
                return given(client, request, reply)

            send = partial(original, client, request)
            if (recognised := recognise(request)) is None:
                return await send()
            return await recognised.send_async(send, give, partial(listen, async_tap))

        return send

    hooks.wrap(httpx.Client, "_send_single_request", wrap_sync)
    hooks.wrap(httpx.AsyncClient, "_send_single_request", wrap_async)


class _BodyTap:
    """Stands in for a response's stream, and reports each piece as the program reads it.

    SDKs close the reply to a streamed request unread when they are going to retry it. So that the row has the
    provider's message, the tap then takes what has arrived of the error's body, waiting for it only briefly.
    """

    def __init__(self, response: Any, exchange: Exchange, decoder: Any) -> None:
        self._stream = response.stream
        self._exchange = exchange
        self._decoder = decoder
        self._request = response.request
        # Only the built-in transport is known to obey the short timeout, and on HTTP/2 it would break other requests.
        built_in_http1 = "network_stream" in response.extensions and response.http_version.startswith("HTTP/1")
        self._has_unread_error = response.status_code >= 400 and built_in_http1

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_stream"), name)

    def report_end(self) -> None:
        try:
            if self._decoder and not self._exchange.ended:
                self._exchange.receive_unpacked(self._decoder.flush())
        except Exception as error:  # The program's own decoder raises the same.
            self._exchange.fail(error)
        self._exchange.finish()

    @contextmanager
    def _short_timeout(self) -> Iterator[None]:
        extensions = self._request.extensions
        timeout = extensions["timeout"]
        extensions["timeout"] = {"read": _ERROR_READ_S}
        try:
            yield
        finally:
            extensions["timeout"] = timeout


class _SyncTap(_BodyTap):
    def __iter__(self) -> Iterator[bytes]:
        self._has_unread_error = False
        try:
            for chunk in self._stream:
                self._exchange.receive(chunk)
                yield chunk
        except BaseException as error:
            self._exchange.fail(error)
            raise
        self.report_end()

    def close(self) -> None:
        try:
            if self._has_unread_error:
                with suppress(Exception), self._short_timeout():
                    list(islice(self, _ERROR_CHUNKS))
        finally:
            self._exchange.close()
            self._stream.close()


class _AsyncTap(_BodyTap):
    def __aiter__(self) -> "_AsyncChunks":
        self._has_unread_error = False
        return _AsyncChunks(aiter(self._stream), self, self._exchange)

    async def aclose(self) -> None:
        try:
            if self._has_unread_error:
                with suppress(Exception), self._short_timeout():
                    chunks = aiter(self)
                    for _ in range(_ERROR_CHUNKS):
                        await anext(chunks)
                    await chunks.aclose()
        finally:
            self._exchange.close()
            await self._stream.aclose()


class _AsyncChunks(AsyncGenerator[bytes, None]):
    """Hands every step on to the stream's generator. A generator of our own would change how the loop closes them."""

    def __init__(self, chunks: Any, tap: _BodyTap, exchange: Exchange) -> None:
        self._chunks = chunks
        self._tap = tap
        self._exchange = exchange

    async def __anext__(self) -> bytes:
        try:
            chunk: bytes = await anext(self._chunks)
        except StopAsyncIteration:
            self._tap.report_end()
            raise
        except BaseException as error:
            self._exchange.fail(error)
            raise
        self._exchange.receive(chunk)
        return chunk

    async def asend(self, value: None) -> bytes:
        return await anext(self)

    async def athrow(self, *error: Any) -> bytes:
        chunk: bytes = await self._chunks.athrow(*error)
        return chunk

    async def aclose(self) -> None:
        await self._chunks.aclose()
