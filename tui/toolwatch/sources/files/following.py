"""A stream that is read as it is written: a pipe, or a file with `--follow`."""

import threading
from collections.abc import Callable

from toolwatch.core.model.run import Run
from toolwatch.protocol.events import cut_short
from toolwatch.sources.formats.stream import Stream
from toolwatch.sources.live_input import Intake, LiveInput

_LAST_LINES_S = 0.3
_CHECK_WRITER_S = 0.5


class Following(LiveInput):
    def __init__(self, stream: Stream, has_writer: Callable[[], bool] | None = None) -> None:
        """Where `has_writer` can tell, the following ends once the file's writer has died."""
        self._stream, self._has_writer = stream, has_writer
        self._read_all = threading.Event()

    def start(self, intake: Intake) -> None:
        threading.Thread(target=self._read, args=(intake,), name="toolwatch-stream", daemon=True).start()
        if self._has_writer:
            threading.Thread(target=self._outlast_writer, args=(self._has_writer,), daemon=True).start()

    def stop(self, signal: int) -> None:
        """The writer is not ours to stop."""
        self._stream.stop_following()
        self._read_all.wait(_LAST_LINES_S)

    def now(self, run: Run) -> float | None:
        """The writer's clock is not ours: it is the last time that it wrote, plus the time since."""
        return None if run.latest is None else run.latest + self._stream.quiet_s()

    def _read(self, intake: Intake) -> None:
        try:
            for event in self._stream:
                intake.put(event)
            intake.end(None)
        except OSError as error:
            intake.warn(f"Cannot read on in {self._stream.name}: {error.strerror}.")
            intake.end(cut_short())
        self._read_all.set()

    def _outlast_writer(self, has_writer: Callable[[], bool]) -> None:
        while has_writer() and not self._read_all.wait(_CHECK_WRITER_S):
            pass
        self._stream.stop_following()
