"""What the Calls table and the Timeline share: a row per call, a selection and a place."""

from dataclasses import dataclass

from textual import events
from textual.message import Message

from toolwatch.core.model.call import Call
from toolwatch.views.app.calls.order import Listing
from toolwatch.views.app.drawing.pane import ScrollingPane
from toolwatch.views.app.drawing.spans import CURSOR, Row, fit, glyph
from toolwatch.views.app.frame import Frame
from toolwatch.views.wording import call_words, gate_words

_DEEPEST_INDENT = 4


class CallList(ScrollingPane):
    HEAD_ROWS = 0

    @dataclass
    class Picked(Message):
        key: str
        zoom: bool

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.listing = Listing(iter(()), 0)
        self.top = 0
        self._ordered_for: object = None

    def order(self, frame: Frame, height: int) -> Listing:
        raise NotImplementedError

    def listed(self, frame: Frame) -> dict[str, Call]:
        """The calls that the search, and the key that hides requests, leave in the list."""
        calls, matches = frame.run.calls, frame.matches
        if matches is not None:
            calls = {key: call for key, call in calls.items() if key in matches}
        return {key: call for key, call in calls.items() if not call.request} if frame.hides_requests else calls

    @property
    def room(self) -> int:
        return max(self.size.height - self.HEAD_ROWS, 1)

    def visible_calls(self, frame: Frame) -> list[tuple[Call, int]]:
        """At the top the list stays at the top. Scrolled, it holds the selected row still, or else the first."""
        wanted = frame.run.shape, len(frame.run.calls), frame.run.over, self.room, frame.matches, frame.hides_requests
        if wanted != self._ordered_for:
            shown = [key for key, _ in self.listing.page(self.top, self.room)]
            self._ordered_for, self.listing = wanted, self.order(frame, self.room)
            if self.top and shown:
                anchor = frame.selected.id if frame.selected and frame.selected.id in shown else shown[0]
                if (index := self.listing.index_of(anchor)) is not None:
                    self.top = index - shown.index(anchor)
        self.top = max(min(self.top, self.listing.size - self.room), 0)
        return [(frame.run.calls[key], depth) for key, depth in self.listing.page(self.top, self.room)]

    def first_page(self) -> list[str]:
        return [key for key, _ in self.listing.page(0, self.room)]

    def neighbour(self, call: Call | None, rows: int) -> str | None:
        """The call that is `rows` rows from `call`, or the first call if `call` is not listed."""
        if self.frame:
            self.visible_calls(self.frame)
        if not self.listing.size:
            return None
        index = self.listing.index_of(call.id) if call else None
        return self._key_at(0 if index is None else min(max(index + rows, 0), self.listing.size - 1))

    def reveal(self, key: str) -> None:
        if (index := self.listing.index_of(key)) is not None:
            self.top = min(max(self.top, index - self.room + 1), index)

    def scroll_rows(self, rows: int) -> None:
        self.top = max(self.top + rows, 0)
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and self.HEAD_ROWS <= offset.y < self.listing.size - self.top + self.HEAD_ROWS:
            self.post_message(self.Picked(self._key_at(self.top + offset.y - self.HEAD_ROWS), event.chain > 1))

    def _key_at(self, index: int) -> str:
        ((key, _),) = self.listing.page(index, 1)
        return key


def label(frame: Frame, call: Call, depth: int) -> Row:
    """The cursor, the indent, the glyph and the name; a child that is listed apart from its parent names it."""
    parent = frame.run.calls.get(call.parent or "")
    return [
        CURSOR if frame.selected and call.id == frame.selected.id else (" ", "text"),
        ("  " * min(depth - 1, _DEEPEST_INDENT) + " └ " if depth else "", "faint"),
        (fit(gate_words.HELD_GLYPH, 3), "warning") if call.id in frame.run.held else glyph(call.state),
        (f"{parent.name[:12]} › " if parent and not depth else "", "muted"),
        (call_words.marked_name(call), "accent")
        if call.request
        else (call.name, {"running": "strong", "interrupted": "muted"}.get(call.state, "text")),
    ]
