"""Following the body of a response that is read like a file: urllib3's, or that of `http.client`."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import Any

from toolwatch.probe.http.exchange import Exchange

_DRAINED_BYTES = 2**16


def listen(exchange: Exchange, response: Any) -> None:
    exchange.respond(response.status, response.headers)
    if isinstance(body := getattr(response, "_body", None), bytes):  # urllib3 has read it already.
        exchange.receive(body)
        exchange.finish()
    else:
        response.toolwatch_exchange = exchange
        response.__class__ = _reporting_class(response.__class__)


@cache
def _reporting_class(base: Any) -> type:
    """The class that a response is given. `base` is its client's class, or a stand-in such as vcrpy's."""

    class HTTPResponse(base):  # type: ignore[misc]
        """Reports the body as the program reads it."""

        toolwatch_exchange: Exchange
        toolwatch_reading = False
        """While it reads, the response calls its own methods, and `close` on an error. None of that is reported."""

        def stream(self, *args: Any, **kwargs: Any) -> Iterator[bytes]:
            return self._each_reported(super().stream(*args, **kwargs))

        def read_chunked(self, *args: Any, **kwargs: Any) -> Iterator[bytes]:
            chunks: Iterator[bytes] = super().read_chunked(*args, **kwargs)
            return chunks if self.toolwatch_reading else self._each_reported(chunks)

        def read(self, amt: int | None = None, *args: Any, **kwargs: Any) -> Any:
            reads_all = amt is None or amt < 0
            read = partial(super().read, amt, *args, **kwargs)
            return self._reported(read, is_last=lambda chunk: reads_all or (amt != 0 and not chunk))

        def read1(self, amt: int | None = None, *args: Any, **kwargs: Any) -> Any:
            read = partial(super().read1, amt, *args, **kwargs)
            return self._reported(read, is_last=lambda chunk: amt != 0 and not chunk)

        def readline(self, *args: Any, **kwargs: Any) -> Any:
            read = partial(super().readline, *args, **kwargs)
            return self._reported(read, is_last=lambda line: args != (0,) and not line)

        def readinto(self, buffer: Any) -> Any:
            view, read_into = memoryview(buffer).cast("B"), super().readinto
            if self.toolwatch_reading or not view:
                return read_into(buffer)
            return len(self._reported(lambda: bytes(view[: read_into(buffer)]), is_last=lambda chunk: not chunk))

        def drain_conn(self) -> None:
            """urllib3 throws the body away before it tries again. Its start holds the provider's message."""
            with suppress(Exception):
                self.read(_DRAINED_BYTES)
            self.toolwatch_exchange.finish()
            super().drain_conn()

        def close(self) -> None:
            if not self.toolwatch_reading:
                self.toolwatch_exchange.close()
            super().close()

        def _each_reported(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
            read = partial(next, chunks, None)
            while (chunk := self._reported(read, is_last=lambda chunk: chunk is None)) is not None:
                yield chunk

        def _reported(self, read: Callable[[], Any], is_last: Callable[[bytes | None], bool]) -> Any:
            if self.toolwatch_reading:
                return read()
            self.toolwatch_reading = True
            try:
                chunk = read()
            except BaseException as error:
                self.toolwatch_exchange.fail(error)
                raise
            finally:
                self.toolwatch_reading = False
            self.toolwatch_exchange.receive(chunk or b"")
            if is_last(chunk):
                self.toolwatch_exchange.finish()
            return chunk

    for name in ("stream", "read_chunked", "read1", "readinto", "drain_conn"):
        if not hasattr(base, name):  # A program may tell the kinds of response apart by these.
            delattr(HTTPResponse, name)
    return HTTPResponse
