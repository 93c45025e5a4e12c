"""Signal handlers for a function under `watch()`. It runs outside the main thread, where Python refuses them."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any

from toolwatch import posix
from toolwatch.probe.hooking.patches import Patches
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol.events import notice

_RELAYED = posix.signals("SIGALRM", "SIGUSR1", "SIGUSR2")


class WorkerSignals:
    """Keeps the worker's handlers, and runs them as well as another thread can.

    What a handler raises is thrown into the worker, but cannot break into a blocking call there.
    """

    def __init__(self, worker: threading.Thread, throw: Callable[[type[BaseException]], None]) -> None:
        self._worker, self._throw = worker, throw
        self._handlers: dict[int, Any] = {signal.SIGINT: signal.default_int_handler}
        self._wakeup_fd = -1
        self._patches = Patches()

    def __enter__(self) -> None:
        if threading.current_thread() is threading.main_thread():
            for number in _RELAYED:
                if signal.getsignal(number) == signal.SIG_DFL:
                    self._handlers[number] = signal.SIG_DFL
                    self._patches.callback(signal.signal, number, signal.signal(number, self._relay))
        self._in_the_worker("signal", self._set_handler)
        self._in_the_worker("getsignal", lambda number: self._handlers.get(number, signal.SIG_DFL))
        self._in_the_worker("set_wakeup_fd", self._set_wakeup_fd)

    def __exit__(self, *exception: object) -> None:
        self._patches.close()

    def deliver(self, number: int, frame: FrameType | None = None) -> None:
        handler = self._handlers.get(number)
        if not callable(handler) or handler is signal.default_int_handler:
            return
        if self._wakeup_fd >= 0:
            with suppress(OSError):
                os.write(self._wakeup_fd, bytes([number]))
        try:
            handler(number, frame)
        except BaseException as error:
            self._throw(_raising(error))

    def _in_the_worker(self, name: str, substitute: Callable[..., Any]) -> None:
        def choose(real: Callable[..., Any]) -> Callable[..., Any]:
            return lambda *args, **kwargs: (substitute if threading.current_thread() is self._worker else real)(
                *args, **kwargs
            )

        self._patches.wrap(signal, name, choose)

    def _set_handler(self, signalnum: int, handler: Any) -> Any:
        before, self._handlers[signalnum] = self._handlers.get(signalnum, signal.SIG_DFL), handler
        if callable(handler) and handler is not signal.default_int_handler:
            name = posix.signal_name(signalnum)
            viewer.send(notice(f"Under watch(), a {name} handler cannot end a blocking call; use toolwatch run."))
        return before

    def _set_wakeup_fd(self, fd: int, **_: object) -> int:
        before, self._wakeup_fd = self._wakeup_fd, fd
        return before

    def _relay(self, number: int, frame: FrameType | None) -> None:
        if self._handlers[number] == signal.SIG_DFL:
            signal.raise_signal(signal.SIGTERM)  # Unhandled, it would have ended the script: leave in good order.
        self.deliver(number, frame)


def _raising(error: BaseException) -> type[BaseException]:
    """Only a class can be thrown into a thread. This one's instance is `error`, with its arguments."""
    kind = type(error)
    return type(kind.__name__, (kind,), {"__new__": lambda *_: error, "__module__": kind.__module__})
