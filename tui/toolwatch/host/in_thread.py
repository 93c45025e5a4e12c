"""A program in a worker thread of the viewer's own process."""

import asyncio
import atexit
import contextvars
import ctypes
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

from toolwatch.core.questions import questions
from toolwatch.host.descendants import Descendants
from toolwatch.host.program import GRACE_S, Program
from toolwatch.host.recording import Recorder
from toolwatch.host.thread_signals import ThreadSignals
from toolwatch.sources.adapters import adapters_attached
from toolwatch.sources.capture.capture import Plumbing

_POLL_S = 0.02


class InThread(Program):
    """`main` returns the exit code. With `owns_process`, its end is the interpreter's and its children are ours."""

    def __init__(
        self, main: Callable[[], int], title: str, recorders: list[Recorder], plumbing: Plumbing, *, owns_process: bool
    ) -> None:
        super().__init__(title, recorders, plumbing)
        self._main, self._owns_process = main, owns_process
        self._context = contextvars.copy_context()
        self._worker = threading.Thread(target=self._context.run, args=(self._work,), name="agent", daemon=True)
        self._signals = ThreadSignals(self._worker, self._throw)
        self._interruptible = False

    def answer(self, key: str, answer: str | None) -> None:
        questions.answer(key, answer)

    def _prepare(self, stack: ExitStack) -> None:
        stack.enter_context(adapters_attached())
        stack.enter_context(self._signals)

    def _launch(self) -> None:
        self._worker.start()

    def _work(self) -> None:
        # The interpreter will not wait for this thread, yet those that it starts are no daemons, as under `python`.
        self._worker._daemonic = False  # type: ignore[attr-defined]
        loop = asyncio.new_event_loop()
        asyncio.set_event_loop(loop)  # `get_event_loop()` makes one only in the main thread.
        exit_code, others = 1, set(threading.enumerate())
        try:
            self._interruptible = True
            exit_code = self._main()
            if self._owns_process:
                while any(map(holds_exit, set(threading.enumerate()) - others)):
                    time.sleep(_POLL_S)
                self._interruptible = False
                atexit._run_exitfuncs()
            self._interruptible = False
        except BaseException:  # Thrown in just as the program ended.
            self._interruptible = False
        finally:
            if not self._owns_process:
                loop.close()
            self._exited(exit_code)

    def _halt(self, signal: int) -> None:
        children = Descendants() if self._owns_process else None
        self._throw(KeyboardInterrupt)
        threading.Thread(target=self._signals.deliver, args=(signal,), daemon=True).start()
        if children:
            children.signal(signal)
        self._returned.wait(GRACE_S)
        questions.dismiss_all()
        if children:
            children.kill()

    def _throw(self, error: type[BaseException]) -> None:
        """It lands when the thread next runs Python code, so not while it is blocked in a system call."""
        if self._interruptible:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._worker.ident or 0), ctypes.py_object(error))


def holds_exit(thread: threading.Thread) -> bool:
    """Whether `python` would wait for this thread. It dismisses a pool's idle threads, so those do not count."""
    frame = sys._current_frames().get(thread.ident or 0)
    if thread.daemon or frame is None or type(thread).__module__ == "concurrent.futures.process":
        return False
    return (frame.f_globals.get("__name__"), frame.f_code.co_name) != ("concurrent.futures.thread", "_worker")
