"""`--ui full`: the layout, and what the keys do."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from toolwatch.core.run import Question
from toolwatch.core.source import Playable
from toolwatch.views import words
from toolwatch.views.app.base import WatchApp
from toolwatch.views.app.detail import Detail
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.overview import TALL, WIDE, Overview
from toolwatch.views.app.panes.call_list import CallList
from toolwatch.views.app.panes.header import Header
from toolwatch.views.app.panes.keys import Keys
from toolwatch.views.app.panes.notice import Notice
from toolwatch.views.app.panes.pane import ALL_THE_WAY
from toolwatch.views.app.panes.text_pane import TextPane
from toolwatch.views.app.search import Search
from toolwatch.views.app.selection import Selection
from toolwatch.views.app.theme import DARK, LIGHT

if TYPE_CHECKING:
    from textual.widgets import Input

_SEEK_S = 5
_KEYS = {
    "up,k": "move(-1)",
    "down,j": "move(1)",
    "pageup": "page(-1)",
    "pagedown": "page(1)",
    "home,g": f"move({-ALL_THE_WAY})",
    "end,G": f"move({ALL_THE_WAY})",
    "shift+up,K": "scroll_detail(-1)",
    "shift+down,J": "scroll_detail(1)",
    "enter": "zoom",
    "escape": "back",
    "tab": "next_tab(1)",
    "shift+tab": "next_tab(-1)",
    "1": "tab('Call')",
    "2": "tab('Timeline')",
    "3": "tab('Answer')",
    "4": "tab('Console')",
    "e": "next_failure",
    "slash": "search",
    "y": "copy",
    "t": "switch_theme",
    "question_mark": "help",
    "space": "play",
    "left": f"seek({-_SEEK_S})",
    "right": f"seek({_SEEK_S})",
    "comma": "step(-1)",
    "full_stop": "step(1)",
    "plus,equals_sign": "speed(2)",
    "minus": "speed(0.5)",
}


class FullApp(WatchApp):
    TITLE = "toolwatch"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (WIDE, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (TALL, "-tall"), (2 * TALL, "-towering")]  # noqa: RUF012
    # With priority, a key acts before the next is read: what is typed right after `/` lands in the search box.
    BINDINGS: ClassVar[list[BindingType]] = [Binding(keys, action, priority=True) for keys, action in _KEYS.items()]

    def compose(self) -> ComposeResult:
        self.overview, self.detail = Overview(), Detail()
        self._selection = Selection(self.overview.tools.first_page)
        self._search: Search | None = None
        self._search_box: Input | None = None
        self._zoomed = self._touched = False
        self._flash = ""
        panes = Header(), Notice(), self.overview, self.detail, Keys()
        self.panes = panes
        yield from panes

    def frame(self) -> Frame:
        frame = super().frame()
        run, search = frame.run, self._search
        if run.over and not self._touched:
            self.detail.tab = (
                "Console" if run.error or (run.console and not run.total) else "Answer" if run.answer else "Call"
            )
        return frame._replace(
            selected=self._selection.call(run),
            query=search.query if search else "",
            matches=search.matches(run) if search else None,
            zoomed=self._zoomed,
            typing=bool(self.prompt or self._search_box),
            prompt_rows=self.prompt.outer_size.height if self.prompt else 0,
            flash=self._flash,
        )

    def on_resize(self) -> None:
        self.call_after_refresh(self.draw)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While a prompt, the search box or the help has the keys, it has all but those that leave."""
        if action == "leave":
            return True
        if len(self.screen_stack) > 1:
            return False
        if self.prompt:
            return action in ("ask_to_quit", "scroll_detail", "tab", "next_tab")
        return (
            not self._search_box
            or action in ("back", "ask_to_quit")
            or (action == "move" and parameters in ((1,), (-1,)))
        )

    def is_typing(self, question: Question) -> bool:
        return self._search_box is not None or super().is_typing(question)

    def acted(self, flash: str = "") -> None:
        self._touched, self._flash = True, flash
        self.draw()

    def action_move(self, rows: int) -> None:
        pane = self.detail.pane
        if self._zoomed and isinstance(pane, TextPane):
            pane.scroll_rows(rows)
        else:
            listing = pane if isinstance(pane, CallList) else self.overview.tools
            self._pick(listing.neighbour(self._selection.call(self.source.run), rows))

    def action_page(self, pages: int) -> None:
        pane = self.detail.pane if self._zoomed or isinstance(self.detail.pane, CallList) else self.overview.tools
        self.action_move(pages * max(pane.size.height - 2, 1))

    def action_scroll_detail(self, rows: int) -> None:
        self.detail.pane.scroll_rows(rows)
        self.acted()

    def action_zoom(self) -> None:
        self._zoom(not self._zoomed)

    async def action_back(self) -> None:
        if self._zoomed and not self._search_box:
            self._zoom(False)
        elif self._search or self._search_box:
            await self._close_search_box()
            self._search = None
            self.draw()
            self._pick(self._selection.picked)
        else:
            self._selection.picked = None
            self.overview.tools.top = 0
            self.acted()

    def action_tab(self, name: str) -> None:
        self.detail.tab = name
        self._zoom(self._zoomed or not self.detail.display)

    def action_next_tab(self, step: int) -> None:
        names = list(self.detail.tabs)
        self.action_tab(names[(names.index(self.detail.tab) + step) % len(names)])

    def action_next_failure(self) -> None:
        if not self._selection.pick_next_failure(self.source.run):
            self.acted("No call has failed.")
            return
        self._search = None
        self.draw()
        self._pick(self._selection.picked)

    def action_copy(self) -> None:
        pane = self.detail.pane if isinstance(self.detail.pane, TextPane) else self.detail.tabs["Call"]
        assert isinstance(pane, TextPane)
        if text := pane.clean_text(self.frame()):
            self.copy_to_clipboard(text)
        self.acted(f"Copied {words.counted(text.count(chr(10)) + 1, 'line')}." if text else "Nothing to copy.")

    def action_switch_theme(self) -> None:
        self.theme = {DARK.name: LIGHT.name, LIGHT.name: DARK.name}.get(self.theme, self.theme)
        self.draw()

    def action_help(self) -> None:
        from toolwatch.views.app.help import Help

        self.push_screen(Help())

    async def action_search(self) -> None:
        from toolwatch.views.app.prompts import search_box

        self._search_box = search_box(self._search.query if self._search else "")
        await self.screen.mount(self._search_box, before="#keys")
        self.screen.set_focus(self._search_box)
        self.draw()

    def on_input_changed(self, event: "Input.Changed") -> None:
        if event.input is self._search_box:
            self._search = Search(event.value) if event.value else None
            self.overview.tools.top = 0
            self.draw()
            if self._search:
                self._pick(self.overview.tools.neighbour(self._selection.call(self.source.run), 0))

    async def on_input_submitted(self) -> None:
        await self._close_search_box()

    def on_call_list_picked(self, event: CallList.Picked) -> None:
        self._pick(event.key)
        if event.zoom:
            self.detail.tab = "Call"
            self._zoom(True)

    def action_play(self) -> None:
        self._wind(lambda file: file.toggle())

    def action_seek(self, seconds: float) -> None:
        self._wind(lambda file: file.seek(seconds))

    def action_step(self, events: int) -> None:
        self._wind(lambda file: file.step(events))

    def action_speed(self, factor: float) -> None:
        self._wind(lambda file: file.change_speed(factor))

    def _wind(self, change: Callable[[Playable], None]) -> None:
        if isinstance(self.source, Playable):
            change(self.source)
            self.source.advance()
            if not self._touched:
                self.detail.tab = "Call"
            self.acted()

    def _pick(self, key: str | None) -> None:
        if key is not None:
            self._selection.picked = key
            if not isinstance(self.detail.pane, CallList):
                self.detail.tab = "Call"
            for listing in self.query(CallList):
                listing.reveal(key)
        self.acted()

    def _zoom(self, zoomed: bool) -> None:
        self._zoomed = zoomed
        if zoomed and (call := self._selection.call(self.source.run)):
            self._selection.picked = call.id
        self.screen.set_class(zoomed, "-zoomed")
        self.acted()

    async def _close_search_box(self) -> None:
        box, self._search_box = self._search_box, None
        if box:
            await box.remove()
            self.draw()
