"""Moving about in the full view: the selection, the tabs and the zoom."""

from collections.abc import Callable

from textual.geometry import Size

from toolwatch.views.app.calls.call_list import CallList
from toolwatch.views.app.calls.selection import Selection
from toolwatch.views.app.drawing.pane import ALL_THE_WAY, ScrollingPane
from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.keys.key import READING, TYPING, HelpSection, Key
from toolwatch.views.app.panels.overview import TALL, Overview
from toolwatch.views.app.tabs.detail import Detail
from toolwatch.views.app.watch_app import AppPart, WatchApp

_FRAME_COLUMNS, _FRAME_ROWS = 4, 2


def _enter_zooms(frame: Frame) -> bool:
    return not frame.zoomed and frame.tab != "Conversations"


class Moving(AppPart):
    HELP_SECTION = HelpSection.MOVING
    KEYS = (
        Key(
            {"up k": "move(-1)", "down j": "move(1)"},
            "select a call; zoomed, scroll",
            "select",
            hint_if=lambda frame: not frame.zoomed,
            rank=2,
        ),
        Key({"up": "move(-1)", "down": "move(1)"}, hint="move", when=lambda frame: frame.zoomed, rank=2),
        Key({"up": "move(-1)", "down": "move(1)"}, hint="select", focus=(Focus.SEARCH,)),
        Key({"pageup": "page(-1)", "pagedown": "page(1)"}, "a page at a time"),
        Key({"pageup": "page_detail(-1)", "pagedown": "page_detail(1)"}, hint="scroll", focus=(Focus.CHAT,)),
        Key({"home g": f"move({-ALL_THE_WAY})", "end G": f"move({ALL_THE_WAY})"}, "to the start or the end"),
        Key(
            {"shift+up K": "scroll_detail(-1)", "shift+down J": "scroll_detail(1)"},
            "scroll the lower panel",
            focus=(Focus.VIEWER, Focus.APPROVAL),
        ),
        Key({"shift+up": "scroll_detail(-1)", "shift+down": "scroll_detail(1)"}, focus=TYPING),
        Key({"enter": "zoom"}, "zoom the lower panel", "zoom", hint_if=_enter_zooms, rank=3),
        Key(
            {"escape": "go_back"},
            "back, and follow the work again",
            "back",
            when=lambda frame: not frame.query,
            hint_if=lambda frame: frame.zoomed,
            rank=2,
        ),
        Key({"tab": "next_tab(1)"}, "next tab; shift+tab goes back", "next tab", READING, rank=4),
        Key({"shift+tab": "next_tab(-1)"}, focus=READING),
        Key(
            {str(number): f"tab_number({number})" for number in range(1, 10)},
            "a tab by its place",
            focus=(Focus.VIEWER, Focus.APPROVAL),
        ),
    )

    def __init__(self, app: WatchApp, overview: Overview, detail: Detail, rows_taken: Callable[[], int]) -> None:
        """`rows_taken` gives the height of what is above and under the panels."""
        super().__init__(app)
        self.overview, self.detail, self._rows_taken = overview, detail, rows_taken
        self.selection = Selection(overview.calls.first_page)
        self.zoomed = False

    def add_to(self, frame: Frame) -> Frame:
        tab = self.detail.choose_tab(frame)
        talking = frame.focus in (Focus.CHAT, Focus.PROGRAM) or (frame.wants_keys and tab == "Terminal")
        return frame._replace(
            tab=tab,
            selected=self.selection.call(frame.narrow().run),
            zoomed=self.zoomed or (talking and self._is_short()),
            hides_requests=self.selection.hides_requests,
        )

    def show(self, frame: Frame) -> None:
        self.overview.display = not frame.zoomed
        self.detail.display = frame.zoomed or not self._is_short()
        self.overview.fit(frame.narrow(), self.app.size.width, self.app.size.height, self._rows_taken())

    def terminal_size(self) -> Size:
        pane = self.detail.terminal
        if self.detail.pane is pane and pane.size.area:
            return pane.size
        return pane.last_size or Size(self.app.size.width - _FRAME_COLUMNS, self.app.size.height // 2 - _FRAME_ROWS)

    def action_move(self, rows: int) -> None:
        pane = self.detail.pane
        if pane is self.detail.conversations or (self.zoomed and not isinstance(pane, CallList)):
            self.action_scroll_detail(rows)
        else:
            listing = pane if isinstance(pane, CallList) else self.overview.calls
            self.pick(listing.neighbour(self.app.shown.selected if self.app.shown else None, rows))

    def action_page(self, pages: int) -> None:
        is_list = isinstance(self.detail.pane, CallList) or self.detail.pane is self.detail.conversations
        pane = self.detail.pane if self.zoomed or is_list else self.overview.calls
        self.action_move(pages * max(pane.size.height - 2, 1))

    def action_page_detail(self, pages: int) -> None:
        self.action_scroll_detail(pages * max(self.detail.pane.size.height - 1, 1))

    def action_scroll_detail(self, rows: int) -> None:
        self.detail.follows_run = False
        if isinstance(self.detail.pane, ScrollingPane):
            self.detail.pane.scroll_rows(rows)

    def action_zoom(self) -> None:
        self.zoom(not self.zoomed)

    def action_go_back(self) -> None:
        if self.zoomed:
            self.zoom(False)
        else:
            self.selection.picked = None
            self.overview.calls.top = 0

    def open_tab(self, name: str) -> None:
        if self.app.keyboard.focus is Focus.PROGRAM and name != "Terminal":
            self.app.keyboard.go_to(Focus.VIEWER)
        self.detail.tab = name
        self.zoom(self.zoomed or (self._is_short() and self.app.keyboard.focus is not Focus.CHAT))
        self.app.draw()

    def action_tab_number(self, number: int) -> None:
        if number <= len(self.detail.offered):
            self.open_tab(self.detail.offered[number - 1])

    def action_next_tab(self, step: int) -> None:
        names = self.detail.offered
        self.open_tab(names[(names.index(self.detail.tab) + step) % len(names)])

    def pick_clicked(self, event: CallList.Picked) -> None:
        if self.app.keyboard.focus in (Focus.CHAT, Focus.PROGRAM):
            self.app.keyboard.go_to(Focus.VIEWER)
        self.pick(event.key)
        if event.zoom:
            self.detail.tab = "Call"
            self.zoom(True)
        self.app.draw()

    def pick(self, key: str | None) -> None:
        """Select a call, and bring its row and its detail into sight."""
        self.detail.follows_run = False
        if key is None:
            return
        self.selection.picked = key
        if not isinstance(self.detail.pane, CallList) and self.detail.tab != "Context":
            self.detail.tab = "Call"
        for listing in (self.overview.calls, self.detail.pane):
            if isinstance(listing, CallList):
                listing.reveal(key)

    def zoom(self, zoomed: bool) -> None:
        self.zoomed, self.detail.follows_run = zoomed, False
        if zoomed and self.app.shown and self.app.shown.selected:
            self.selection.picked = self.selection.picked or self.app.shown.selected.id

    def _is_short(self) -> bool:
        """Whether there is room for only one of the two panels."""
        return self.app.size.height < TALL
