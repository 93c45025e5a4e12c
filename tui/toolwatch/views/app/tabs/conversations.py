"""Conversations: a row for each, in a run that has several."""

from textual import events

from toolwatch.core.analysis.conversations import SORT_KEYS, ConversationRow, conversations
from toolwatch.core.model.group import FAILED
from toolwatch.views.app.drawing.pane import ScrollingPane
from toolwatch.views.app.drawing.spans import CURSOR, Row, fit_row, glyph
from toolwatch.views.app.frame import Frame
from toolwatch.views.wording import conversation_words, words
from toolwatch.views.wording.conversation_table import GAP, column_widths, fitted

_MARGINS = 5  # The cursor and the glyph, and a space at the right.
_TONES = {"#": "muted", "group": "group", "outcome": "muted", "time": "muted", "answer": "muted"}


class ConversationsPane(ScrollingPane):
    """The cursor stays on its conversation while the rows around it move."""

    def __init__(self) -> None:
        super().__init__("conversations")
        self.picked: str | None = None
        self._column, self._reversed = "#", False
        self._listed: list[ConversationRow] = []
        self._listed_for: object = None
        self._skipped = self._top = 0
        self._widest = dict.fromkeys(conversation_words.COLUMNS, "")
        """Columns only grow, or they would jump as rows come and go."""

    @property
    def selected(self) -> str | None:
        return self._listed[self._place].totals.id if self._listed else None

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        self._list(frame)
        place, room = self._place, max(height - 1, 1)
        self._top = max(min(self._top, place, len(self._listed) - room), place - room + 1, 0)
        visible = self._listed[self._top : self._top + room]
        lines = [conversation_words.cells(row, self._skipped) for row in visible]
        self._widest = {name: max([text, *(it[name] for it in lines)], key=len) for name, text in self._widest.items()}
        widths = column_widths([self._widest], width - _MARGINS, self._column)
        gone = frame.run.conversations_begun - len(self._listed)
        count = f"{min(place + 1, len(self._listed)):,} of {words.counted(len(self._listed), 'conversation')}"
        self.caption(count + (f" · {gone:,} older no longer held" if gone else ""))
        drawn = [self._heading(widths)]
        for at, (row, line) in enumerate(zip(visible, lines, strict=True), self._top):
            drawn.append([CURSOR if at == place else (" ", "text"), *_row(row, line, widths)])
        return [fit_row(row, width) for row in drawn]

    def scroll_rows(self, rows: int) -> None:
        if self._listed:
            self.picked = self._listed[min(max(self._place + rows, 0), len(self._listed) - 1)].totals.id
        self.redraw()

    def sort_by_next(self) -> None:
        """A column in which nothing is known is passed over."""
        columns = [column for column in SORT_KEYS if self._widest[column] or column == self._column]
        self._column, self._reversed = columns[(columns.index(self._column) + 1) % len(columns)], False
        self.picked = None

    def reverse(self) -> None:
        self._reversed, self.picked = not self._reversed, None

    async def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and 0 < offset.y <= len(self._listed) - self._top:
            self.scroll_rows(self._top + offset.y - 1 - self._place)
            if event.chain > 1:
                await self.app.run_action("press('enter')")

    @property
    def _place(self) -> int:
        return next((at for at, row in enumerate(self._listed) if row.totals.id == self.picked), 0)

    def _list(self, frame: Frame) -> None:
        """Output and streamed text change no row, so they cost nothing here."""
        run = frame.run
        second = int(frame.now or 0.0) if run.running else None
        wanted = run.conversations, run.held_groups, run.shape, run.over, second, self._column, self._reversed
        if wanted != self._listed_for:
            rows = conversations(run, frame.now)
            self._listed = sorted(rows, key=SORT_KEYS[self._column], reverse=self._reversed)
            self._listed_for, self._skipped = wanted, conversation_words.shared_start(rows)

    def _heading(self, widths: dict[str, int]) -> Row:
        row: Row = [(" " * (_MARGINS - 1), "text")]
        for column, size in widths.items():
            arrow = ("↑" if self._reversed else "↓") if column == self._column else ""
            row += [(fitted(column, column + arrow, size), "strong" if arrow else "muted"), (GAP, "text")]
        return row[:-1]


def _row(row: ConversationRow, line: dict[str, str], widths: dict[str, int]) -> Row:
    tones = _TONES | {"failed": "error" if row.totals.failed else "muted"}
    if row.outcome == FAILED:
        tones["outcome"] = "error"
    spans: Row = [glyph(row.state) if row.state else ("   ", "text")]
    for column, size in widths.items():
        spans += [(fitted(column, line[column], size), tones.get(column, "text")), (GAP, "text")]
    return spans[:-1]
