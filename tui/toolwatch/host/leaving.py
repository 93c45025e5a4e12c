"""Ending the watch on a signal, and making sure that the command's prompt comes back."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from toolwatch import posix
from toolwatch.host.interpreter import exit_now

_ENDING = posix.signals("SIGINT", "SIGTERM", "SIGHUP")
_SET_BY_TEXTUAL = posix.signals("SIGWINCH", "SIGTSTP", "SIGCONT", "SIGTTOU", "SIGTTIN")


@contextmanager
def leaving_on_signals(leave: Callable[[int], None]) -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, stays so. Every handler is as it was afterwards."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (*_ENDING, *_SET_BY_TEXTUAL):
                if (before := signal.getsignal(number)) is not None:
                    stack.callback(signal.signal, number, before)
                if number in _ENDING and before not in (signal.SIG_IGN, None):
                    signal.signal(number, lambda number, frame: leave(number))
        yield


def exit_at_deadline(seconds: float, exit_code: int, restore_terminal: Callable[[], None]) -> None:
    """For when the orderly way out is blocked, as by a terminal that has stopped reading."""

    def wait_and_exit() -> None:
        time.sleep(seconds)
        restore_terminal()
        exit_now(exit_code)

    threading.Thread(target=wait_and_exit, name="toolwatch-deadline", daemon=True).start()
