"""`--ui full`: which parts and panes make up the whole screen, and where its clicks go."""

from textual import events
from textual.app import ComposeResult

from toolwatch.views.app.boxes.area import Boxes
from toolwatch.views.app.calls.call_list import CallList
from toolwatch.views.app.frame import Focus
from toolwatch.views.app.keys.answering import Answering
from toolwatch.views.app.keys.appearance import Appearance
from toolwatch.views.app.keys.border_keys import GIVE_KEYBOARD
from toolwatch.views.app.keys.gating import Gating
from toolwatch.views.app.keys.help import Helping
from toolwatch.views.app.keys.moving import Moving
from toolwatch.views.app.keys.narrowing import Narrowing
from toolwatch.views.app.keys.playing import Playing
from toolwatch.views.app.keys.quitting import Quitting
from toolwatch.views.app.keys.reviewing import Reviewing
from toolwatch.views.app.keys.searching import Searching
from toolwatch.views.app.keys.selected_call import SelectedCall
from toolwatch.views.app.panels.findings import FindingsPanel
from toolwatch.views.app.panels.header import Header
from toolwatch.views.app.panels.hints import Hints
from toolwatch.views.app.panels.notice import Notice
from toolwatch.views.app.panels.overview import WIDE, Overview
from toolwatch.views.app.tabs.detail import Detail
from toolwatch.views.app.watch_app import WatchApp


class FullApp(WatchApp):
    TITLE = "toolwatch"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012

    def compose(self) -> ComposeResult:
        self.overview, self.detail, boxes = Overview(), Detail(), Boxes()
        header, notice = Header(), Notice()
        moving = self.moving = Moving(
            self, self.overview, self.detail, lambda: header.row_count + notice.row_count + boxes.size.height
        )
        self.reviewing = Reviewing(self, moving)
        self.parts = (
            Answering(self, boxes, self.detail.terminal, moving.terminal_size),
            Narrowing(self, moving),
            moving,
            Searching(self, moving, boxes),
            self.reviewing,
            SelectedCall(self, moving),
            Appearance(self, moving.selection),
            Helping(self),
            Playing(self),
            Gating(self),
            Quitting(self),
        )
        self.panes = panes = (
            header,
            notice,
            self.overview,
            self.detail,
            boxes,
            Hints(self.declared_keys),
        )
        yield from panes

    def on_boxes_resized(self) -> None:
        self.draw()

    def action_tab(self, name: str) -> None:
        """Handle a click on a tab's name."""
        self.moving.open_tab(name)

    def on_call_list_picked(self, event: CallList.Picked) -> None:
        self.moving.pick_clicked(event)

    def on_findings_panel_finding_picked(self, event: FindingsPanel.FindingPicked) -> None:
        self.reviewing.go_to(event.place)

    async def on_click(self, event: events.Click) -> None:
        if event.widget is self.detail.terminal and self.keyboard.focus is not Focus.PROGRAM:
            await self.action_press(GIVE_KEYBOARD.first_name)
