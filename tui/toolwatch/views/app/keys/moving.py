"""The full view's layout, and moving about in it: the selection, the tabs and the zoom."""

from textual import events
from textual.app import ComposeResult
from textual.geometry import Size

from toolwatch.views.app.calls.call_list import CallList
from toolwatch.views.app.calls.selection import Selection
from toolwatch.views.app.drawing.pane import ScrollingPane
from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.keys.key import GIVE_KEYBOARD
from toolwatch.views.app.panels.header import Header
from toolwatch.views.app.panels.hints import Hints
from toolwatch.views.app.panels.notice import Notice
from toolwatch.views.app.panels.overview import TALL, WIDE, Overview
from toolwatch.views.app.tabs.detail import Detail
from toolwatch.views.app.watch_app import WatchApp

_FRAME_COLUMNS, _FRAME_ROWS = 4, 2


class BrowsingApp(WatchApp):
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012

    def compose(self) -> ComposeResult:
        self.overview, self.detail = Overview(), Detail(self.terminal_pane)
        self.selection = Selection(self.overview.calls.first_page)
        self.zoomed = self.hides_requests = False
        self.flash = ""
        header, notice, hints = Header(), Notice(), Hints(self.KEYS)
        self.panes = header, notice, self.overview, self.detail, hints
        yield from (header, notice, self.overview, self.detail, self.boxes, hints)

    def frame(self) -> Frame:
        frame = super().frame()
        tab = self.detail.choose_tab(frame)
        talking = frame.focus in (Focus.CHAT, Focus.PROGRAM) or (frame.wants_keys and tab == "Terminal")
        return frame._replace(
            tab=tab,
            selected=self.selection.call(frame.run, self.hides_requests),
            zoomed=self.zoomed or (talking and self._is_short()),
            hides_requests=self.hides_requests,
            flash=self.flash,
        )

    def show(self, frame: Frame) -> None:
        self.overview.display = not frame.zoomed
        self.detail.display = frame.zoomed or not self._is_short()
        self.overview.fit(frame, self.size.width, self.size.height, self.boxes.size.height)
        super().show(frame)

    def on_boxes_resized(self) -> None:
        self.draw()

    def terminal_size(self) -> Size:
        pane = self.terminal_pane
        if self.detail.pane is pane and pane.size.area:
            return pane.size
        return pane.last_size or Size(self.size.width - _FRAME_COLUMNS, self.size.height // 2 - _FRAME_ROWS)

    async def action_press(self, name: str) -> bool:
        self.flash = ""
        return await super().action_press(name)

    def action_move(self, rows: int) -> None:
        pane = self.detail.pane
        if self.zoomed and not isinstance(pane, CallList):
            self.action_scroll_detail(rows)
        else:
            listing = pane if isinstance(pane, CallList) else self.overview.calls
            self.pick(listing.neighbour(self.shown.selected if self.shown else None, rows))

    def action_page(self, pages: int) -> None:
        pane = self.detail.pane if self.zoomed or isinstance(self.detail.pane, CallList) else self.overview.calls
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

    def action_tab(self, name: str) -> None:
        """A click on a tab's name comes here too."""
        if self.keyboard.focus is Focus.PROGRAM and name != "Terminal":
            self.action_go_to_viewer()
        self.detail.tab = name
        self.zoom(self.zoomed or (self._is_short() and self.keyboard.focus is not Focus.CHAT))
        self.draw()

    def action_tab_number(self, number: int) -> None:
        if number <= len(self.detail.offered):
            self.action_tab(self.detail.offered[number - 1])

    def action_next_tab(self, step: int) -> None:
        names = self.detail.offered
        self.action_tab(names[(names.index(self.detail.tab) + step) % len(names)])

    def action_toggle_requests(self) -> None:
        self.hides_requests = not self.hides_requests
        self.flash = f"Model requests are {'hidden' if self.hides_requests else 'shown'}."

    def on_call_list_picked(self, event: CallList.Picked) -> None:
        if self.keyboard.focus in (Focus.CHAT, Focus.PROGRAM):
            self.action_go_to_viewer()
        self.pick(event.key)
        if event.zoom:
            self.detail.tab = "Call"
            self.zoom(True)
        self.draw()

    async def on_click(self, event: events.Click) -> None:
        if event.widget is self.terminal_pane and self.keyboard.focus is not Focus.PROGRAM:
            await self.action_press(GIVE_KEYBOARD.first_name)

    def pick(self, key: str | None) -> None:
        """Select a call, and bring its row and its detail into sight."""
        self.detail.follows_run = False
        if key is None:
            return
        self.selection.picked = key
        if not isinstance(self.detail.pane, CallList):
            self.detail.tab = "Call"
        for listing in (self.overview.calls, self.detail.pane):
            if isinstance(listing, CallList):
                listing.reveal(key)

    def zoom(self, zoomed: bool) -> None:
        self.zoomed, self.detail.follows_run = zoomed, False
        if zoomed and self.shown and self.shown.selected:
            self.selection.picked = self.selection.picked or self.shown.selected.id

    def _is_short(self) -> bool:
        """Whether there is room for only one of the two panels."""
        return self.size.height < TALL
