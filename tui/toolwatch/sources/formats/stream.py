"""A file or a pipe as a stream of events, in whichever known format its content shows."""

import os
import pickle
import select
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple

from toolwatch.protocol.events import StreamEvent, StreamEventType, cut_short
from toolwatch.sources.formats.json_records import Line, RecordParser, Skipped
from toolwatch.sources.formats.reader_dispatch import ReaderDispatch
from toolwatch.sources.formats.side_files import SideFiles
from toolwatch.usage_error import UsageError
from toolwatch.values.text import one_line

_CHUNK = 2**16
_POLL_S = 0.1
_LINES_TO_RECOGNISE = 200
_LINES_TO_CONFIRM = 5_000


@dataclass
class _State:
    """All that a stream has to remember, apart from its offset in the file."""

    skipped: Skipped
    parser: RecordParser
    dispatch: ReaderDispatch
    side_files: SideFiles | None = None
    exhausted: bool = False


class StreamPosition(NamedTuple):
    offset: int
    pickled_state: bytes
    ready: tuple[StreamEvent, ...]


class Stream:
    """An iterator of events that always ends with a `RUN_END`, so that a file cut short leaves nothing running.

    Making one reads until the format is clear, and raises `UsageError` if it is not a known one. With `follow`, the
    end of the file is not the end of the stream. `path` is where to look for the run's side files.
    """

    def __init__(
        self, file: BufferedIOBase, name: str, format: str | None = None, follow: bool = False, path: Path | None = None
    ) -> None:
        self.name, self.title = name, one_line(os.path.basename(name))
        self._file, self._path, self._is_pipe = file, path, not file.seekable()
        self._follows = follow and not self._is_pipe
        self.seekable = not (self._follows or self._is_pipe)
        self._stopped = threading.Event()
        self._arrived = time.time()
        self._ready: deque[StreamEvent] = deque()
        try:
            self._recognise(format)
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from None

    def __iter__(self) -> Iterator[StreamEvent]:
        ready = self._ready
        while True:
            while ready:
                yield ready.popleft()
            if self._state.exhausted:
                return
            self._advance()

    def batches(self) -> Iterator[deque[StreamEvent]]:
        """The same events, as many at a time as are ready, for a reader that takes no `place`."""
        while self._ready or not self._state.exhausted:
            if not self._ready:
                self._advance()
            batch, self._ready = self._ready, deque()
            yield batch

    @property
    def masked(self) -> bool:
        """Whether toolwatch masked the events so far when it recorded them. It may turn false a few events early."""
        reader = self._state.dispatch.reader
        return reader is not None and reader.masked

    def place(self) -> StreamPosition:
        return StreamPosition(self._file.tell(), pickle.dumps(self._state), tuple(self._ready))

    def go_to(self, place: StreamPosition) -> None:
        """Continue from a place taken earlier, with a new iterator."""
        self._file.seek(place.offset)
        self._state, self._ready = pickle.loads(place.pickled_state), deque(place.ready)

    def fraction_read(self) -> float:
        return min(self._file.tell() / max(os.fstat(self._file.fileno()).st_size, 1), 1.0)

    def quiet_s(self) -> float:
        """Seconds since the writer last wrote."""
        written = self._arrived if self._is_pipe else os.fstat(self._file.fileno()).st_mtime
        if side_files := self._state.side_files:
            written = max(written, side_files.modified)
        return max(time.time() - written, 0.0)

    def stop_following(self) -> None:
        """End the stream after what has been written so far. Any thread may call this."""
        self._stopped.set()

    def _recognise(self, format: str | None) -> None:
        while not (chunk := self._read_chunk()) and self._may_grow():
            self._wait()
        skipped = Skipped()
        state = self._state = _State(skipped, RecordParser(self.name, skipped), ReaderDispatch(format, skipped))
        dispatch, lines, more = state.dispatch, state.parser.feed(chunk), True
        while not dispatch.recognise(lines) and more and state.parser.lines < _LINES_TO_RECOGNISE:
            while not (chunk := self._read_chunk()) and self._may_grow():
                self._wait()
            lines, more = state.parser.feed(chunk) if chunk else state.parser.close(), bool(chunk)
        if reader := dispatch.reader:
            if self._path:
                state.side_files = SideFiles(self._path, type(reader), skipped)
                state.side_files.refresh(complete=not self._follows)
            self._translate(dispatch.take_first_lines())
            # Look further for a call, so that a format that only resembles this one is refused before it is shown.
            while more and not self._is_pipe and not reader.confirmed and state.parser.lines < _LINES_TO_CONFIRM:
                more = self._translate_chunk()
        if refusal := dispatch.refusal(at_end=not more and not self._follows):
            raise UsageError(refusal)

    def _advance(self) -> None:
        """Make more events ready, wait a moment for some, or finish."""
        state = self._state
        reader = state.dispatch.reader
        assert reader
        may_grow = self._may_grow() and not (reader.ended and self._follows)  # Asked first: no last line is missed.
        try:
            if self._translate_chunk() or self._translate_side_files():
                if refusal := state.dispatch.refusal(at_end=False):
                    raise UsageError(refusal)
            elif may_grow:
                self._ready += reader.caught_up()
                if not self._ready:
                    self._wait()
            else:
                self._translate(state.parser.close())
                unreadable = state.side_files.warnings() if state.side_files else []
                self._ready += [*state.skipped.warnings(), *unreadable, *reader.finish()]
                state.exhausted = True
        except UsageError as error:
            self._ready += [StreamEvent(StreamEventType.ERROR, None, error=f"{self.name}: {error}"), cut_short()]
            state.exhausted = True

    def _translate_chunk(self) -> bool:
        if not (chunk := self._read_chunk()):
            return False
        # The side files are read after the main one, so all that a sub-agent wrote before its result is seen first.
        if self._follows and len(chunk) < _CHUNK and self._state.side_files:
            self._state.side_files.refresh(complete=False)
        self._translate(self._state.parser.feed(chunk))
        return True

    def _translate_side_files(self) -> bool:
        if not (side_files := self._state.side_files):
            return False
        if not (lines := side_files.later_lines()):
            side_files.refresh(complete=not self._may_grow())
            lines = side_files.later_lines()
        self._ready += self._state.dispatch.events(lines)
        return bool(lines)

    def _translate(self, lines: list[Line]) -> None:
        side_files = self._state.side_files
        self._ready += self._state.dispatch.events(side_files.merged_with(lines) if side_files else lines)

    def _read_chunk(self) -> bytes:
        """What has been written, without waiting for more."""
        if self._is_pipe and not select.select([self._file], [], [], 0)[0]:
            return b""
        if chunk := self._file.read1(_CHUNK):
            self._arrived = time.time()
        elif self._is_pipe:
            self._stopped.set()
        elif self._follows and os.fstat(self._file.fileno()).st_size < self._file.tell():
            raise OSError(0, "it has been overwritten")
        return chunk

    def _may_grow(self) -> bool:
        return not self.seekable and not self._stopped.is_set()

    def _wait(self) -> None:
        if self._is_pipe:
            select.select([self._file], [], [], _POLL_S)
        else:
            self._stopped.wait(_POLL_S)
