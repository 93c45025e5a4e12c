"""What the Call, Answer and Console tabs share: wrapped text that follows its end until a person scrolls."""

from collections.abc import Sequence
from typing import NamedTuple

from toolwatch.core.output import Output, StderrLine
from toolwatch.core.text import plain, uncoloured
from toolwatch.views import words
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.panes.pane import ALL_THE_WAY, ScrollingPane
from toolwatch.views.app.panes.wrapping import wrapped
from toolwatch.views.app.spans import Row, Span

_Place = tuple[int, int]
"""A line, and a row of that line once wrapped."""


class Document(NamedTuple):
    """Lines in three parts, so that a long output need not be copied to be shown."""

    key: object
    """When it changes, the place is forgotten."""
    head: Sequence[Span] = ()
    output: Output = Output()
    foot: Sequence[Span] = ()

    def size(self) -> int:
        return len(self.head) + len(self.output) + len(self.foot)

    def line(self, index: int) -> Span:
        if index < len(self.head):
            return self.head[index]
        index -= len(self.head)
        return (self.output[index], "text") if index < len(self.output) else self.foot[index - len(self.output)]


def lines_of(text: str, tone: str) -> list[Span]:
    return [(line, tone) for line in plain(text).rstrip().split("\n")]


def dropped_note(output: Output, shed: int = 0) -> list[Span]:
    said = [f"{words.counted(output.dropped, 'earlier line')} no longer held"] * bool(output.dropped)
    said += [words.shed(shed)] * bool(shed)
    return [(f"… {'; '.join(said)}", "warning")] if said else []


class TextPane(ScrollingPane):
    """Only the lines on screen are ever wrapped."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self._document = Document(None)
        self._query = ""
        self._place: _Place | None = None
        self._room = 1

    def document(self, frame: Frame, width: int) -> Document:
        raise NotImplementedError

    def pinned(self, frame: Frame, width: int) -> list[Row]:
        return []

    def clean_text(self, frame: Frame) -> str:
        """What `y` copies."""
        document = self.document(frame, self.size.width)
        return "\n".join(uncoloured(document.line(index)[0]) for index in range(document.size()))

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        pinned = self.pinned(frame, width)
        self._room = max(height - len(pinned), 1)
        self._take(self.document(frame, width), frame.query)
        line, skip = self._place or self._last_page()
        rows: list[Row] = []
        while len(rows) < self._room + skip and line < self._document.size():
            rows += self._wrap(line)
            line += 1
        below = self._document.size() - line + (len(rows) > self._room + skip)
        self.caption(f"↓ {words.counted(below, 'more line')}" if below else "")
        return pinned + rows[skip : skip + self._room]

    def scroll_rows(self, rows: int) -> None:
        last_page = self._last_page()
        line, row = self._place or last_page
        place = (0, 0) if rows == -ALL_THE_WAY else last_page if rows == ALL_THE_WAY else self._moved(line, row + rows)
        self._place = place if place < last_page else None
        self.redraw()

    def _take(self, document: Document, query: str) -> None:
        before, self._document = self._document, document
        if document.key != before.key or query != self._query:
            self._query, self._place = query, self._first_match(query)
        elif self._place and self._place[0] >= len(before.head):
            shift = document.output.dropped - before.output.dropped - len(document.head) + len(before.head)
            self._place = (self._place[0] - shift, self._place[1]) if self._place[0] >= shift else (0, 0)
        if self._place:
            self._place = min(self._place, self._last_page())

    def _first_match(self, query: str) -> _Place | None:
        document, query = self._document, query.lower()
        lines = range(document.size() if query else 0)
        found = next((at for at in lines if query in uncoloured(document.line(at)[0]).lower()), None)
        return None if found is None else (max(found - 1, 0), 0)

    def _last_page(self) -> _Place:
        return self._moved(self._document.size(), -self._room)

    def _moved(self, line: int, row: int) -> _Place:
        while row < 0 and line > 0:
            line -= 1
            row += len(self._wrap(line))
        while line < self._document.size() and row >= (height := len(self._wrap(line))):
            line, row = line + 1, row - height
        return line, max(row, 0)

    def _wrap(self, index: int) -> list[Row]:
        """Standard error has a mark in the margin as well as a colour."""
        text, tone = self._document.line(index)
        margin, tone = ("┃", "warning") if isinstance(text, StderrLine) else (" ", tone)
        return [[(margin, "warning"), *row] for row in wrapped(text, tone, self.size.width - 2, self._query)]
