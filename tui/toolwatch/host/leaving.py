"""Ending the watch on a signal, and making sure that the command's prompt comes back."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from toolwatch import posix

FROM_KEYS = posix.signals("SIGINT", "SIGQUIT")
_ENDING = posix.signals("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
_SET_BY_TEXTUAL = posix.signals("SIGWINCH", "SIGTSTP", "SIGCONT", "SIGTTOU", "SIGTTIN")


class EndingSignals:
    """Catches them from before the program starts. One that comes before there is a viewer is kept for it."""

    def __init__(self) -> None:
        self._was_interrupted = False
        self._caught: list[int] = []
        self._leave: Callable[[int], None] = self._caught.append

    def pass_to(self, leave: Callable[[int], None]) -> None:
        self._leave = leave
        while self._caught:
            leave(self._caught.pop(0))

    @contextmanager
    def caught(self) -> Iterator["EndingSignals"]:
        """A signal that is ignored, as under `nohup`, stays so. Every handler is as it was afterwards."""
        in_main_thread = threading.current_thread() is threading.main_thread()
        handlers = {number: signal.getsignal(number) for number in (*_ENDING, *_SET_BY_TEXTUAL) if in_main_thread}
        for number in _ENDING:
            if handlers.get(number) not in (signal.SIG_IGN, None):
                signal.signal(number, self._catch)
        try:
            yield self
        finally:
            for number, handler in handlers.items():
                if handler is not None:
                    signal.signal(number, handler)

    def die_of_ctrl_c(self) -> None:
        """If the terminal has sent SIGINT, end by it. A shell that sees an exit code instead goes on with its loop."""
        if self._was_interrupted and posix.is_in_foreground():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.raise_signal(signal.SIGINT)

    def _catch(self, number: int, frame: object) -> None:
        self._was_interrupted |= number == signal.SIGINT
        self._leave(number)


def exit_at_deadline(seconds: float, exit_code: int, clean_up: Callable[[], None]) -> None:
    """For when the orderly way out is blocked, as by a terminal that has stopped reading."""

    def wait_and_exit() -> None:
        time.sleep(seconds)
        clean_up()
        os._exit(exit_code)

    threading.Thread(target=wait_and_exit, name="toolwatch-deadline", daemon=True).start()
