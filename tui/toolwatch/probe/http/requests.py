"""Model requests that are made with requests."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib import import_module
from typing import Any

from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.http.exchange import Exchange
from toolwatch.probe.http.model_request import ModelRequest, model_request


def attach(hooks: Hooks) -> None:
    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def send(adapter: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
            if (recognised := hooks.run(_recognise, request)) is None:
                return original(adapter, request, *args, **kwargs)
            with recognised.sending():
                exchange = recognised.exchange
                response = original(adapter, request, *args, **kwargs)
            hooks.run(_listen, exchange, response)
            return response

        return send

    hooks.wrap(import_module("requests.adapters").HTTPAdapter, "send", wrap)


def _recognise(request: Any) -> ModelRequest | None:
    return model_request(request.method, request.url, lambda: request.body)


def _listen(exchange: Exchange, response: Any) -> None:
    exchange.respond(response.status_code, response.headers)
    raw = response.raw
    if isinstance(response._content, bytes):  # A cache or a mock has read it already.
        exchange.receive(response._content)
        exchange.finish()
    elif hasattr(raw, "stream") and hasattr(raw, "__dict__"):
        raw.toolwatch_exchange = exchange
        raw.__class__ = _reporting_class(raw.__class__)
    else:
        exchange.give_up(f"it comes from a {type(raw).__name__}")


@cache
def _reporting_class(base: Any) -> type:
    """The class that a response's `raw` is given. `base` is urllib3's class, or a stand-in such as vcrpy's."""

    class HTTPResponse(base):  # type: ignore[misc]
        """Reports the body as the program reads it."""

        toolwatch_exchange: Exchange
        toolwatch_reading = False
        """While it reads, urllib3 calls its own methods, and `close` on an error. None of that is reported."""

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

    return HTTPResponse
