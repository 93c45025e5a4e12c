"""Joining pieces of text into lines. Each writer has an unfinished line of its own, so concurrent prints never mix."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter
from typing import NamedTuple

_LONGEST_LINE = 2**20  # Text that never ends its line is reported in pieces of this size.
_DRAFT_CHARS = 2_000
_DRAFT_AFTER_S = 0.2


class Writer(NamedTuple):
    call_id: str | None
    thread: int
    """Or whatever else tells two writers of one call apart, such as a subprocess's pid."""
    stream: str
    kind: str
    """`PRINTED`, `DELIVERED` or `CAPTURED`."""


@dataclass
class _Unfinished:
    shown_at: float
    pieces: list[str] = field(default_factory=list)
    size: int = 0
    shown_size: int = 0


class LineJoiner:
    def __init__(self, report: Callable[[Writer, float, str], None]) -> None:
        """`report` gets text that ends in a line break, or in a carriage return if the next text replaces it."""
        self._report = report
        self._unfinished: dict[Writer, _Unfinished] = {}
        self._lock = threading.RLock()

    def write(self, writer: Writer, time: float, text: str) -> None:
        with self._lock:
            end = max(text.rfind("\n"), text.rfind("\r")) + 1
            if end:
                before = self._unfinished.pop(writer, None)
                self._report(writer, time, "".join([*before.pieces, text[:end]]) if before else text[:end])
            if rest := text[end:]:
                line = self._unfinished.setdefault(writer, _Unfinished(time))
                line.pieces.append(rest)
                line.size += len(rest)
                if line.size > _LONGEST_LINE:
                    self._finish(writer, time)

    def show_drafts(self) -> None:
        """Report the end of each line that is still being written, as one that its next version replaces."""
        now = perf_counter()
        with self._lock:
            for writer, line in list(self._unfinished.items()):
                if line.size != line.shown_size and now - line.shown_at >= _DRAFT_AFTER_S:
                    line.pieces, line.shown_size, line.shown_at = ["".join(line.pieces)], line.size, now
                    cut = "…" if line.size > _DRAFT_CHARS else ""
                    self._report(writer, now, f"{cut}{line.pieces[0][-_DRAFT_CHARS:]}\r")

    def finish(self, chosen: Callable[[Writer], bool], time: float | None = None) -> str:
        """End the unfinished lines of the chosen writers. Returns the last of them."""
        with self._lock:
            lines = [self._finish(writer, time) for writer in list(self._unfinished) if chosen(writer)]
        return lines[-1] if lines else ""

    def _finish(self, writer: Writer, time: float | None) -> str:
        line = self._unfinished.pop(writer, None)
        text = "".join(line.pieces) if line else ""
        if text:
            self._report(writer, time or perf_counter(), text + "\n")
        return text
