"""The viewer's one thread for reading what the program sends: the probes' connections, and its ptys and pipes."""

import codecs
import os
import selectors
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

from toolwatch import posix

_TICK_S = 0.1
_READ_BYTES = 2**16
_READS_TO_CATCH_UP = 256  # More than a pty or a pipe holds, and still an end where a writer never stops.
_BUSY_S = 2.0


class StreamReader:
    """Owns the reading end of a pty or pipe. `report` gets its text, and an empty text at its end."""

    def __init__(self, fd: int, report: Callable[[str], None], encoding: str, copy_to: int | None) -> None:
        self.fd, self.copy_to = fd, copy_to
        self._report = report
        self._decode = codecs.getincrementaldecoder(encoding)("replace").decode
        self._is_pty = os.isatty(fd)
        self.ended = False
        os.set_blocking(fd, False)

    def read(self) -> bool:
        """Returns whether there was anything to read."""
        try:
            data = os.read(self.fd, _READ_BYTES)
            if data and self.copy_to is not None:
                posix.write_all(self.copy_to, data)
        except BlockingIOError:
            return False
        except OSError:  # A pty with no writer left. Or the copy has failed, which the writer learns as a broken pipe.
            data = b""
        if text := self._decode(data):
            self._report(text.replace("\r\n", "\n") if self._is_pty else text)
        if not data:
            self.ended = True
            self._report("")
        return bool(data)

    def close(self) -> None:
        os.close(self.fd)
        if self.copy_to is not None:
            os.close(self.copy_to)


class Receiver:
    """Connections are read before streams: a process sends what it has printed before it starts another."""

    def __init__(self, tick: Callable[[], None]) -> None:
        self.on_tick = [tick]
        self.read_connections: Callable[[], object] = lambda: None
        self.late_output: int | None = None
        """Where the output of a process in the background goes once the viewer has left."""
        self._selector = selectors.DefaultSelector()
        self._streams: list[StreamReader] = []
        self._reading = threading.RLock()
        self._closed = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._receive, name="toolwatch-receiver", daemon=True).start()

    def add(self, stream: StreamReader) -> None:
        self._streams.append(stream)
        self._selector.register(stream.fd, selectors.EVENT_READ, stream)

    def wake_for(self, fd: int) -> None:
        """Call `read_connections` whenever `fd` can be read."""
        self._selector.register(fd, selectors.EVENT_READ)

    def forget(self, fd: int) -> None:
        self._selector.unregister(fd)

    @contextmanager
    def paused(self) -> Iterator[bool]:
        """Pause the receiving thread. Yields `False` if that timed out, as when it writes to a pipe that is full."""
        acquired = self._reading.acquire(timeout=_BUSY_S)
        try:
            yield acquired
        finally:
            if acquired:
                self._reading.release()

    def catch_up(self) -> None:
        """Report all that has been written to the streams so far."""
        with self.paused() as paused:
            for stream in list(self._streams) if paused else ():
                self._read(stream, _READS_TO_CATCH_UP)

    def close(self) -> None:
        """A process in the background may still hold a stream, and must not find it broken."""
        with self.paused() as paused:
            self.catch_up()
            self._closed.set()
            while paused and self._streams:
                stream = self._streams.pop()
                posix.copy_in_background(stream.fd, self.late_output if stream.copy_to is None else stream.copy_to)
                stream.close()

    def _receive(self) -> None:
        ticked = perf_counter()
        while not self._closed.is_set():
            ready = self._wait()
            with self._reading:
                if self._closed.is_set():
                    break
                if None in ready:
                    self.read_connections()
                for stream in filter(None, ready):
                    self._read(stream, 1)
                if perf_counter() - ticked >= _TICK_S:
                    ticked = perf_counter()
                    for tick in self.on_tick:
                        tick()
        self._selector.close()

    def _wait(self) -> list[StreamReader | None]:
        if not posix.AVAILABLE:
            self._closed.wait(_TICK_S)
            return []
        return [key.data for key, _ in self._selector.select(_TICK_S)]

    def _read(self, stream: StreamReader, most_reads: int) -> None:
        for _ in range(most_reads):
            if stream.ended or not stream.read():
                break
        if stream.ended and stream in self._streams:
            self._streams.remove(stream)
            self._selector.unregister(stream.fd)
            stream.close()
