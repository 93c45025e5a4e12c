"""The picker's rows. Only those on screen are drawn."""

from dataclasses import dataclass

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from toolwatch.core.feed.details import DONE
from toolwatch.core.model.run_entry import RunEntry
from toolwatch.views.app.drawing.spans import fit
from toolwatch.views.app.drawing.theme import Palette
from toolwatch.views.reports.runs import UNKNOWN, RunCells
from toolwatch.views.wording import words

_WHEN, _OUTCOME, _TIME, _COST = 15, 25, 8, 9
_OUTCOME_FROM, _FIGURES_FROM = 96, 64  # The widths at which there is room for these columns.
_HEADINGS = RunCells("when", "what", "", UNKNOWN, "outcome", "time", "cost")

_Item = tuple[RunEntry, RunCells]


class RunList(Widget):
    ALLOW_SELECT = False

    @dataclass
    class Chosen(Message):
        entry: RunEntry

    def __init__(self, palette: Palette) -> None:
        super().__init__()
        self.when_empty: tuple[str, ...] = ()
        self._palette = palette
        self._items: list[_Item] = []
        self._matches: list[_Item] = []
        self._words: list[str] = []
        self._cursor = self._top = 0

    @property
    def counts(self) -> tuple[int, int]:
        """How many runs match the filter, and how many there are."""
        return len(self._matches), len(self._items)

    @property
    def selected(self) -> RunEntry | None:
        return self._matches[self._cursor][0] if self._matches else None

    @property
    def page_rows(self) -> int:
        return max(self.size.height - 1, 1)

    def add(self, items: list[_Item]) -> None:
        self._items += items
        self._matches += filter(self._is_match, items)

    def filter(self, text: str) -> None:
        self._words = text.casefold().split()
        self._matches = list(filter(self._is_match, self._items))
        self._cursor = self._top = 0

    def move(self, rows: int) -> None:
        self._cursor = max(min(self._cursor + rows, len(self._matches) - 1), 0)
        self._top = max(min(self._top, self._cursor), self._cursor - self.page_rows + 1)
        self.refresh()

    def on_resize(self) -> None:
        self.move(0)

    def on_mouse_scroll_down(self) -> None:
        self.move(1)

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)

    def on_click(self, event: events.Click) -> None:
        place = event.get_content_offset(self)
        if place and place.y > 0 and (index := self._top + place.y - 1) < len(self._matches):
            self.move(index - self._cursor)
            if event.chain > 1:
                self.post_message(self.Chosen(self._matches[index][0]))

    def render_line(self, y: int) -> Strip:
        index, lit = self._top + y - 1, False
        cells: list[tuple[str, str]] = []
        if not self._matches:
            cells = [(f"  {self.when_empty[index]}", "text")] if 0 <= index < len(self.when_empty) else []
        elif y == 0:
            cells = [(text, "muted") for text, _ in self._cells(_HEADINGS, False, 0)]
        elif index < len(self._matches):
            (entry, row), lit = self._matches[index], index == self._cursor
            cells = self._cells(row, lit, entry.failed_calls)
        strip = Strip([Segment(text, self._palette.style(tone, lit)) for text, tone in cells])
        return strip.adjust_cell_length(self.size.width, self._palette.style("text", lit))

    def _cells(self, row: RunCells, lit: bool, failed_calls: int) -> list[tuple[str, str]]:
        tone = "muted" if row.state == UNKNOWN else "warning" if row.state == DONE and failed_calls else row.state
        mark = set_cell_size(words.STATE_GLYPHS.get(row.state, ""), 3)
        left = [("▌" if lit else " ", "running"), (fit(row.when, _WHEN) + "  ", "muted")]
        right = [(f" {mark}", tone)]
        if self.size.width >= _OUTCOME_FROM:
            right.append((fit(row.outcome, _OUTCOME), tone))
        if self.size.width >= _FIGURES_FROM:
            right.append((f"{row.time:>{_TIME}} {row.cost:>{_COST}} ", "text"))
        room = max(self.size.width - sum(cell_len(text) for text, _ in left + right), 0)
        folder = row.folder and f"  {row.folder}"
        if cell_len(row.what + folder) > room and folder:
            folder = f"  {fit(row.folder.rpartition('/')[2], room // 4).rstrip()}"
        what = fit(row.what, max(room - cell_len(folder), 0)).rstrip()
        return [*left, (what, "text"), (fit(folder, room - cell_len(what)), "muted"), *right]

    def _is_match(self, item: _Item) -> bool:
        _, row = item
        text = f"{row.when} {row.what} {row.folder} {row.outcome}".casefold()
        return all(word in text for word in self._words)
