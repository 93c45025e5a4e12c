"""A stream that is read as it is written: a pipe, or a file with `--follow`."""

import io
import os
import stat
import threading
import time
from typing import IO, Any

from toolwatch.core.events import StreamEvent, StreamEventType, cut_short
from toolwatch.host.live import Live
from toolwatch.sources.formats.stream import Stream
from toolwatch.store.recording import Recorder

_POLL_S = 0.1


class GrowingFile(io.RawIOBase):
    """A file that has no end until `complete` is set: a read waits for more."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.complete = False

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._file.fileno()

    def readinto(self, buffer: Any) -> int:
        while not (data := os.read(self.fileno(), len(buffer))) and not self.complete:
            if os.fstat(self.fileno()).st_size < os.lseek(self.fileno(), 0, os.SEEK_CUR):
                raise OSError(0, "it has been overwritten")
            time.sleep(_POLL_S)
        buffer[: len(data)] = data
        return len(data)


class Following(Live):
    def __init__(self, stream: Stream, recorders: list[Recorder]) -> None:
        super().__init__(recorders)
        self._stream = stream
        self._is_file = stat.S_ISREG(os.fstat(stream.file.fileno()).st_mode)
        self._arrived = time.time()
        self._read_all = False

    @property
    def finished(self) -> bool:
        return self._read_all or (self.run.over and bool(self.dismissed_by))

    def advance(self) -> list[StreamEvent]:
        ended = self.ended.is_set()
        batch = super().advance()
        self._read_all = ended and not self.behind
        return batch

    def now(self) -> float | None:
        """The writer's clock is not ours: it is the last time that it wrote, plus the time since."""
        if self.run.over or self.run.latest is None:
            return self.run.latest
        written = os.fstat(self._stream.file.fileno()).st_mtime if self._is_file else self._arrived
        return self.run.latest + max(time.time() - written, 0.0)

    def _reached_end(self) -> bool:
        return self.run.over or super()._reached_end()

    def _start(self) -> None:
        threading.Thread(target=self._read, name="toolwatch-stream", daemon=True).start()

    def _stop(self, signal: int) -> None:
        """The writer is not ours to stop."""

    def _read(self) -> None:
        source = getattr(self._stream.file, "raw", None)
        try:
            for event in self._stream:
                if self.ended.is_set():
                    return
                self._arrived = time.time()
                self.put(event)
                if event.type is StreamEventType.RUN_END and isinstance(source, GrowingFile):
                    source.complete = True
            self.end(None)
        except OSError as error:
            self.warn(f"Cannot read on in {self._stream.name}: {error.strerror}.")
            self.end(cut_short())
