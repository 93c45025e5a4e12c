"""JSON Lines in, events out: a line at a time, in whichever known format the content shows."""

import json
import os
from collections import deque
from collections.abc import Iterator
from copy import deepcopy
from typing import IO, NamedTuple

from toolwatch.core.errors import UsageError
from toolwatch.core.events import StreamEvent, StreamEventType, cut_short, notice
from toolwatch.core.text import one_line
from toolwatch.sources.formats import READERS
from toolwatch.sources.formats.reader import Reader, Record

LONGEST_LINE = 64 * 2**20
_LINES_TO_RECOGNISE = 200
_parse = json.JSONDecoder(strict=False).raw_decode


class _Place(NamedTuple):
    offset: int
    state: "_State"


class _State:
    def __init__(self) -> None:
        self.reader: Reader | None = None
        self.ready: deque[StreamEvent] = deque()
        self.lines = 0
        self.skipped: dict[str, tuple[int, int]] = {}
        """For each reason, the first line skipped and how many were."""
        self.ended = False
        self.exhausted = False


class Stream:
    """An iterator of events that always ends with a `RUN_END`, so that a file cut short leaves nothing running.

    Making one reads up to the first known record, and raises `UsageError` if there is none.
    """

    def __init__(self, file: IO[bytes], name: str, format: str | None = None) -> None:
        self.file, self.name = file, name
        self.title = one_line(os.path.basename(name))
        self._state = _State()
        try:
            self._recognise([reader for reader in READERS if format in (None, reader.name)])
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from None

    def __iter__(self) -> Iterator[StreamEvent]:
        state = self._state
        ready, run_end = state.ready, StreamEventType.RUN_END
        while True:
            while ready:
                event = ready.popleft()
                state.ended = event.type is run_end
                yield event
            if state.exhausted:
                return
            record = self._next_record()
            if record is None:
                self._finish()
                continue
            try:
                self._translate(record)
            except UsageError:
                self._skip("in a format version that this toolwatch cannot read")

    def warnings(self) -> list[StreamEvent]:
        """A notice for each kind of line skipped so far."""
        return [
            notice(f"{self.name}: skipped {count} line{'s' * (count != 1)} {why} (first at line {first}).")
            for why, (first, count) in self._state.skipped.items()
        ]

    def place(self) -> _Place:
        return _Place(self.file.tell(), deepcopy(self._state))

    def go_to(self, place: _Place) -> None:
        """Continue from a place taken earlier, with a new iterator."""
        self.file.seek(place.offset)
        self._state = deepcopy(place.state)

    def _recognise(self, readers: list[type[Reader]]) -> None:
        state = self._state
        while (record := self._next_record(_LINES_TO_RECOGNISE)) is not None:
            if reader := next((reader for reader in readers if reader.recognises(record)), None):
                state.reader = reader()
                self._translate(record)
                return
            self._skip("of an unknown type")
        known = ", ".join(f"{reader.title} ({reader.name})" for reader in readers)
        raise UsageError(f"{'not in a known format' if state.skipped else 'empty'}; expected UTF-8 JSON Lines: {known}")

    def _next_record(self, within_lines: int | None = None) -> Record | None:
        state, readline = self._state, self.file.readline
        while state.lines != within_lines and (line := readline(LONGEST_LINE + 1)):
            state.lines += 1
            if len(line) > LONGEST_LINE:
                while line and not line.endswith(b"\n"):
                    line = readline(2**20)
                self._skip(f"of more than {LONGEST_LINE >> 20} MiB")
            elif text := line.decode("utf-8", "replace").strip("\ufeff \t\r\n"):
                try:
                    record, end = _parse(text)
                except (ValueError, RecursionError):
                    record, end = None, 0
                if type(record) is dict and end == len(text):
                    return record
                self._skip("with no whole JSON object")
        return None

    def _translate(self, record: Record) -> None:
        assert self._state.reader
        try:
            events = self._state.reader.read(record)
            if events is None:
                self._skip("of an unknown type")
            else:
                self._state.ready.extend(events)
        except UsageError:
            raise
        except Exception:
            self._skip("of an unexpected shape")

    def _finish(self) -> None:
        state = self._state
        assert state.reader
        state.exhausted = True
        last = list(state.reader.finish())
        if not (last[-1].type is StreamEventType.RUN_END if last else state.ended):
            last.append(cut_short())
        state.ready.extend([*self.warnings(), *last])

    def _skip(self, why: str) -> None:
        first, count = self._state.skipped.get(why, (self._state.lines, 0))
        self._state.skipped[why] = first, count + 1
