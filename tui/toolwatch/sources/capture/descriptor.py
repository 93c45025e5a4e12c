"""Catching what subprocesses and C libraries write to descriptor 1 or 2."""

import codecs
import os
import threading
import time
from contextlib import suppress

from toolwatch import posix
from toolwatch.sources.capture.printed import Printed

_UNFINISHED_SHOWN_AFTER_S = 0.25
_PIPE_BYTES = 2**16
_NOBODY = (None, 0)


class Descriptor:
    """Points a descriptor at a pipe and reports what arrives as console output, since no call can be told from it.

    With `passes`, the same bytes also go on to where the descriptor pointed before.
    """

    def __init__(self, fd: int, printed: Printed, passes: bool, encoding: str) -> None:
        self.real = os.dup(fd)
        self._fd, self._printed, self._passes = fd, printed, passes
        self._decode = codecs.getincrementaldecoder(encoding)("replace").decode
        self._lock = threading.RLock()
        self._watching = self._open = True
        self._pipe, writer = posix.polled_pipe()
        os.dup2(writer, fd)
        os.close(writer)
        threading.Thread(target=self._pump, name=f"toolwatch-fd{fd}", daemon=True).start()

    def pass_on(self, data: bytes) -> None:
        """Write to the real descriptor, after all that was written to the pipe before."""
        with self._lock:
            self.drain()
            with suppress(BrokenPipeError):
                posix.write_all(self.real, data)

    def drain(self) -> None:
        with self._lock:
            if not self._open:
                return
            try:
                data = os.read(self._pipe, _PIPE_BYTES)
            except BlockingIOError:
                return
            self._open = bool(data)
            if self._passes:
                with suppress(OSError):
                    posix.write_all(self.real, data)
            if self._watching:
                self._printed.write_for(_NOBODY, self._decode(data))

    def release(self, pass_late_output: bool) -> None:
        """Give the descriptor back. A child that outlives the run still holds the pipe, and must not find it broken."""
        with self._lock:
            os.dup2(self.real, self._fd)
            self._passes, self._watching = pass_late_output, False
            self.drain()
            if self._open:
                self._open = False
                posix.pass_on_for_good(self._pipe, self.real if pass_late_output else None)

    def _pump(self) -> None:
        while self._watching:
            if self._open:
                posix.wait_readable(self._pipe, _UNFINISHED_SHOWN_AFTER_S)
                self.drain()
            else:  # The program has pointed the descriptor elsewhere.
                time.sleep(_UNFINISHED_SHOWN_AFTER_S)
            self._printed.show_unfinished()
        with self._lock:
            os.close(self._pipe)
            os.close(self.real)
