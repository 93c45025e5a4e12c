"""What the relay reads: ptys, pipes and log files. Each has a thread, so one that is blocked holds up no other."""

import math
import os
import selectors
import threading
from collections.abc import Callable
from contextlib import suppress
from time import monotonic, sleep

from toolwatch import posix
from toolwatch.probe.capture.sampling import Sampler

_READ_BYTES = 2**16
_READS_TO_CATCH_UP = 256  # More than a pty or a pipe holds, and still an end where a writer never stops.
_LOOK_EVERY_S = 0.05
_NOTICE_END_S = 0.5


class RelayedStream:
    """The reading end of a pty or pipe. `report` gets its bytes, and no bytes at its end."""

    def __init__(self, fd: int, report: Callable[[bytes], None], destination: int | None) -> None:
        self.destination = destination
        self._fd, self._report = fd, report
        self._sampler = None if destination is None else Sampler(report, shown_whole=math.inf)
        self._reading = threading.RLock()
        self._ended = False
        os.set_blocking(fd, False)

    def run(self) -> None:
        with selectors.DefaultSelector() as selector:
            with self._reading:
                if not self._ended:
                    selector.register(self._fd, selectors.EVENT_READ)
            while not self._ended:
                selector.select(_NOTICE_END_S)
                self._read()

    def catch_up(self) -> None:
        with self._reading:
            for _ in range(_READS_TO_CATCH_UP):
                if not self._read():
                    break
            if self._sampler:
                self._sampler.show_sample()

    def end(self) -> None:
        with self._reading:
            if not self._ended:
                self._ended = True
                os.close(self._fd)
                if self.destination is not None:
                    os.close(self.destination)
                if self._sampler:
                    self._sampler.show_sample()
                self._report(b"")

    def _read(self) -> bool:
        """Returns whether there was anything to read."""
        with self._reading:
            try:
                data = b"" if self._ended else os.read(self._fd, _READ_BYTES)
                if data and self._sampler:
                    self._sampler.add(data, monotonic())
                elif data:
                    self._report(data)
                if self.destination is not None:
                    posix.write_all(self.destination, data)
            except BlockingIOError:
                return False
            except OSError:  # A pty with no writer left, or a failed copy, which the writer learns as a broken pipe.
                data = b""
            if not data:
                self.end()
            return bool(data)


class LogFile:
    """A file that a tool gave its subprocess. The probe must not read it: closing it would release the tool's locks."""

    def __init__(self, fd: int, report: Callable[[bytes], None]) -> None:
        self._fd, self._report = posix.reopen_for_reading(fd), report
        self._offset = os.fstat(self._fd).st_size
        self._sampler = Sampler(report)
        self._reading = threading.Lock()
        self._ended = False

    def run(self) -> None:
        while not self._ended:
            sleep(_LOOK_EVERY_S)
            with self._reading:
                self._read()

    def end(self) -> None:
        with self._reading:
            if not self._ended:
                self._read()
                self._ended = True
                os.close(self._fd)
                self._sampler.show_sample()
                self._report(b"")

    def _read(self) -> None:
        with suppress(OSError):
            size = 0 if self._ended else os.fstat(self._fd).st_size
            while self._offset < size and (data := os.pread(self._fd, _READ_BYTES, self._offset)):
                self._offset += len(data)
                self._sampler.add(data, monotonic())
