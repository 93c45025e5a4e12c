"""Model requests that are made with requests."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from toolwatch.probe.adapters.hooks import Hooks
from toolwatch.probe.http.exchange import Exchange, ModelRequest, model_request


def attach(hooks: Hooks) -> None:
    plain: Any = import_module("urllib3").HTTPResponse

    class HTTPResponse(plain):  # type: ignore[misc]
        """The class that the `raw` of a model's response is given. It reports the body as the program reads it."""

        toolwatch_exchange: Exchange
        toolwatch_reading = False
        """While it reads, urllib3 calls its own `read` and, on an error, its own `close`. Neither is reported."""

        def stream(self, *args: Any, **kwargs: Any) -> Iterator[bytes]:
            chunks = super().stream(*args, **kwargs)
            while (chunk := self._reported(lambda: next(chunks, None))) is not None:
                yield chunk
            self.toolwatch_exchange.finish()

        def read(self, amt: int | None = None, *args: Any, **kwargs: Any) -> Any:
            read = partial(super().read, amt, *args, **kwargs)
            if self.toolwatch_reading:
                return read()
            chunk = self._reported(read)
            if amt is None or (amt and not chunk):
                self.toolwatch_exchange.finish()
            return chunk

        def close(self) -> None:
            if not self.toolwatch_reading:
                self.toolwatch_exchange.close()
            super().close()

        def _reported(self, read: Callable[[], bytes | None]) -> bytes | None:
            self.toolwatch_reading = True
            try:
                chunk = read()
            except BaseException as error:
                self.toolwatch_exchange.fail(error)
                raise
            finally:
                self.toolwatch_reading = False
            self.toolwatch_exchange.receive(chunk or b"")
            return chunk

    def listen(exchange: Exchange, response: Any) -> None:
        exchange.respond(response.status_code, response.headers)
        if type(response.raw) is plain:
            response.raw.toolwatch_exchange = exchange
            response.raw.__class__ = HTTPResponse
        else:  # A recorded or cached reply, whose body we cannot follow.
            exchange.finish()

    def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
        def send(adapter: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
            if (recognised := hooks.run(_recognise, request)) is None:
                return original(adapter, request, *args, **kwargs)
            with recognised.sending() as exchange:
                response = original(adapter, request, *args, **kwargs)
            hooks.run(listen, exchange, response)
            return response

        return send

    hooks.wrap(import_module("requests.adapters").HTTPAdapter, "send", wrap)


def _recognise(request: Any) -> ModelRequest | None:
    return model_request(request.method, request.url, lambda: request.body)
