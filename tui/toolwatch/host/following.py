"""A stream that is read as it is written: a pipe, or a file with `--follow`."""

import threading

from toolwatch.core.events import StreamEvent, cut_short
from toolwatch.host.live import Live
from toolwatch.sources.formats.stream import Stream
from toolwatch.store.recording import Recorder


class Following(Live):
    def __init__(self, stream: Stream, recorders: list[Recorder]) -> None:
        super().__init__(recorders)
        self._stream = stream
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
        return self.run.latest + self._stream.quiet_s()

    def _reached_end(self) -> bool:
        return self.run.over or super()._reached_end()

    def _start(self) -> None:
        threading.Thread(target=self._read, name="toolwatch-stream", daemon=True).start()

    def _stop(self, signal: int) -> None:
        """The writer is not ours to stop."""
        self._stream.stop_following()
        self.ended.wait(0.3)

    def _read(self) -> None:
        try:
            for event in self._stream:
                if self.ended.is_set():
                    return
                self.put(event)
            self.end(None)
        except OSError as error:
            self.warn(f"Cannot read on in {self._stream.name}: {error.strerror}.")
            self.end(cut_short())
