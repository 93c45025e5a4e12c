"""Records in, events out: choosing the reader, counting what it cannot read, and refusing a look-alike format."""

import re

from toolwatch.protocol.events import StreamEvent
from toolwatch.sources.formats.format_reader import FormatReader
from toolwatch.sources.formats.json_records import Line, Skipped
from toolwatch.sources.formats.known_formats import READERS
from toolwatch.usage_error import UsageError

_CALL_TYPE = re.compile(r"tool|function", re.IGNORECASE)
_CALL_KEY = re.compile(r"(tool|function)_?calls?", re.IGNORECASE)


class ReaderDispatch:
    def __init__(self, format: str | None, skipped: Skipped) -> None:
        self.reader: FormatReader | None = None
        self._candidates = [reader for reader in READERS if format in (None, reader.name)]
        self._skipped = skipped
        self._first_lines: list[Line] = []
        self._records = self._unread = 0
        self._unread_call: int | None = None
        """The first line that seems to hold a call and that the reader could not read."""

    def recognise(self, lines: list[Line]) -> bool:
        """Choose the reader if one of the lines shows which, and keep them all for it."""
        self._first_lines += lines
        found = (reader for _, _, record in lines for reader in self._candidates if reader.recognises(record))
        if reader := next(found, None):
            self.reader = reader()
        return reader is not None

    def take_first_lines(self) -> list[Line]:
        lines, self._first_lines = self._first_lines, []
        return lines

    def events(self, lines: list[Line]) -> list[StreamEvent]:
        assert self.reader
        read = self.reader.read
        events: list[StreamEvent] = []
        for line in lines:
            try:
                if (translated := read(line[2])) is None:
                    self._skip(line, "of an unknown type")
                else:
                    events += translated
            except UsageError:
                if not self.reader.confirmed:
                    raise
                self._skip(line, "in a format version that this toolwatch cannot read")
            except Exception:
                self._skip(line, "of an unexpected shape")
        self._records += len(lines)
        return events

    def refusal(self, at_end: bool) -> str | None:
        """Why the stream must not be shown as a run, if that is clear by now."""
        if self.reader is None:
            return self._expected("not in a known format" if self._first_lines or self._skipped else "empty")
        if self.reader.confirmed:
            return None
        resembles = f"not in a known format: it resembles {self.reader.title}, but"
        if self._unread_call is not None:
            return self._expected(f"{resembles} line {self._unread_call} has another kind of call")
        if at_end and 2 * self._unread > self._records:
            return self._expected(f"{resembles} most of its lines are of other types")
        return None

    def _expected(self, problem: str) -> str:
        known = ", ".join(f"{reader.title} ({reader.name})" for reader in self._candidates)
        return f"{problem}; expected JSON Lines: {known}"

    def _skip(self, line: Line, why: str) -> None:
        name, number, record = line
        self._skipped.add(name, number, why)
        self._unread += 1
        if self._unread_call is None and _holds_call(record):
            self._unread_call = number


def _holds_call(value: object, depth: int = 5) -> bool:
    """Whether JSON of an unknown shape has a tool call in it, going by its types and keys."""
    if depth and isinstance(value, list):
        return any(_holds_call(item, depth - 1) for item in value)
    if not depth or not isinstance(value, dict):
        return False
    if _CALL_TYPE.search(str(value.get("type"))) or any(_CALL_KEY.fullmatch(key) and value[key] for key in value):
        return True
    return any(_holds_call(item, depth - 1) for item in value.values())
