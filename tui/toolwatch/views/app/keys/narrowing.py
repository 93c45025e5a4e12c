"""The keys of the Conversations tab, and narrowing the screen to one conversation."""

from textual.content import Content

from toolwatch.core.analysis.conversation_narrowing import narrowed
from toolwatch.core.model.run import Run
from toolwatch.values.text import keep_ends, one_line
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.keys.key import HelpSection, Key
from toolwatch.views.app.keys.moving import Moving
from toolwatch.views.app.watch_app import AppPart, WatchApp
from toolwatch.views.wording import run_words

_TAB = "Conversations"
_TASK_CHARS = 40


def _in_table(frame: Frame) -> bool:
    return frame.tab == _TAB


def _can_widen(frame: Frame) -> bool:
    return frame.narrowed is not None and not frame.zoomed and not frame.query


class Narrowing(AppPart):
    """It comes before `Moving`, whose enter and escape it takes where they apply."""

    HELP_SECTION = HelpSection.MOVING
    KEYS = (
        Key({"enter": "narrow"}, hint="show only this", when=_in_table, rank=1),
        Key({"o": "sort", "O": "reverse"}, "sort Conversations; reverse", "sort", when=_in_table, rank=1),
        Key({"escape": "widen"}, hint="all conversations", when=_can_widen, rank=1),
    )

    def __init__(self, app: WatchApp, moving: Moving) -> None:
        super().__init__(app)
        self._moving, self._selection, self._table = moving, moving.selection, moving.detail.conversations
        self._made_from: tuple[Run | None, str] = (None, "")
        self._narrowed: Run | None = None
        self._title = "Calls"

    def add_to(self, frame: Frame) -> Frame:
        """Picking a call of another conversation, as a finding does, widens the screen again."""
        if (key := self._selection.conversation) is None:
            return frame
        if frame.run is not self._made_from[0] or key != self._made_from[1]:
            self._made_from, self._narrowed = (frame.run, key), narrowed(frame.run, key)
        picked = self._selection.picked
        if self._narrowed is None or (picked in frame.run.calls and picked not in self._narrowed.calls):
            self._selection.conversation = None
            return frame
        return frame._replace(narrowed=self._narrowed)

    def show(self, frame: Frame) -> None:
        title = "Calls"
        if frame.narrowed and (totals := frame.run.conversations.get(self._selection.conversation or "")):
            task = keep_ends(one_line(totals.question or ""), _TASK_CHARS)
            gaps = run_words.limits_reached(frame.narrowed)
            title = " · ".join(filter(None, [f"Calls of conversation {totals.number:,}", *gaps, task]))
        if title != self._title:
            self._title, self._moving.overview.calls.border_title = title, Content(title)

    def action_narrow(self) -> None:
        key = self._table.selected
        if key is None or narrowed(self.app.source.run, key) is None:
            self.app.flash = "Its calls are no longer held."
            return
        self._table.picked = self._selection.conversation = key
        self._selection.picked, self._moving.overview.calls.top = None, 0
        self._moving.detail.tab = "Call"
        self._moving.zoom(False)

    def action_widen(self) -> None:
        self._selection.conversation = self._selection.picked = None
        self._moving.open_tab(_TAB if _TAB in self._moving.detail.offered else "Call")

    def action_sort(self) -> None:
        self._table.sort_by_next()

    def action_reverse(self) -> None:
        self._table.reverse()
