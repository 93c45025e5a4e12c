"""What the interpreter does around a program in its main thread, done for one in a worker thread.

The standard library has no public way to ask for any of it, so this file uses its private names.
"""

import asyncio
import atexit
import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from toolwatch.probe.patches import Patches
from toolwatch.probe.waiting import WAKE_S

exit_now = os._exit
"""The real one, also while a `ProcessEnd` stands in for it."""


def pass_for_main_thread() -> asyncio.AbstractEventLoop:
    """For a daemon thread: those that it starts are no daemons, and `get_event_loop()` finds the loop returned."""
    threading.current_thread()._daemonic = False  # type: ignore[attr-defined]
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return loop


def throw_into(thread: threading.Thread, error: type[BaseException]) -> None:
    """It lands when the thread next runs Python code, so not while it is blocked in a system call."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(error))


class ProcessEnd:
    """The end of a program that believes the process to be its own, while the viewer lives on in it."""

    def __init__(self, undo: Patches, on_exit_now: Callable[[int], None]) -> None:
        self._pid, self._on_exit_now = os.getpid(), on_exit_now
        returned = self._returned = threading.Event()
        undo.set(os, "_exit", self._exit_now)
        undo.set(threading.main_thread(), "_daemonic", True)  # So the viewer's threads are not waited for.
        undo.set(threading.main_thread(), "is_alive", lambda: not returned.is_set())
        undo.set(threading.main_thread(), "join", lambda timeout=None: returned.wait(timeout) and None)

    def wait_for_threads(self) -> None:
        """Let pools finish their queues, then wait for every thread that is no daemon."""
        private: Any = threading
        for dismiss_pools in reversed(private._threading_atexits):
            dismiss_pools()
        self._returned.set()
        while any(not thread.daemon for thread in set(threading.enumerate()) - {threading.current_thread()}):
            time.sleep(WAKE_S)

    def run_exit_handlers(self, exit_code: int) -> None:
        """A forked child ends here: it has no other thread that could."""
        atexit._run_exitfuncs()
        if os.getpid() != self._pid:
            try:
                sys.stdout.flush()
                sys.stderr.flush()
            finally:
                exit_now(exit_code)

    def _exit_now(self, status: int) -> None:
        if os.getpid() != self._pid:
            exit_now(status)
        self._on_exit_now(status)
        threading.Event().wait()
