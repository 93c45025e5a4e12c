"""`--ui full`: what the keys do beyond moving about. They search, act on the selected call and play a file."""

from collections.abc import Callable
from functools import partial

from textual import events

from toolwatch.core.source import Playable
from toolwatch.values.text import cut_at_word
from toolwatch.views.app.calls.search import Search
from toolwatch.views.app.drawing.theme import DARK, LIGHT
from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.keys.clipboard import copy_with_command
from toolwatch.views.app.keys.key import FULL_KEYS
from toolwatch.views.app.keys.keyboard import Confirmation
from toolwatch.views.app.keys.moving import BrowsingApp
from toolwatch.views.app.tabs.text_pane import TextPane
from toolwatch.views.wording import words

_LONGEST_COMMAND = 200


class FullApp(BrowsingApp):
    TITLE = "toolwatch"
    KEYS = FULL_KEYS

    _search: Search | None = None

    def frame(self) -> Frame:
        frame, search = super().frame(), self._search
        if search is None or not search.query:
            return frame
        matches = search.matches(frame.run)
        return frame._replace(query=search.query, matches=matches, search_note=search.note(frame.run))

    def show(self, frame: Frame) -> None:
        if len(self.screen_stack) > 1 and self.keyboard.place is not Focus.HELP:
            self.pop_screen()
        super().show(frame)

    def changes_without_events(self) -> bool:
        return super().changes_without_events() or bool(self._search and self._search.query and self._search.pending)

    def action_search(self) -> None:
        self._search = self._search or Search("")
        self.keyboard.go_to(Focus.SEARCH)

    async def take_typing(self, event: events.Key | events.Paste) -> None:
        await super().take_typing(event)
        field = self.boxes.input_for(self.keyboard.focus)
        if self.keyboard.focus is Focus.SEARCH and field and self._search and field.value != self._search.query:
            self._search.query, self.overview.calls.top = field.value, 0
            self.draw()
            if field.value:
                self.pick(self.overview.calls.neighbour(self.frame().selected, 0))
                self.draw()

    def action_clear_search(self) -> None:
        self._search = None
        if field := self.boxes.input_for(Focus.SEARCH):
            field.put("")
        self.keyboard.go_to(Focus.VIEWER)
        self.draw()
        self.pick(self.selection.picked)

    def action_go_back(self) -> None:
        if self.shown and self.shown.query and not self.zoomed:
            self.action_clear_search()
        else:
            super().action_go_back()

    def action_next_match(self, step: int) -> None:
        """Within the open tab first, then in the next call that matches, and round again."""
        if self._text_pane().next_match(step):
            return
        calls, selected = self.overview.calls, self.frame().selected
        key = calls.neighbour(selected, step)
        if selected and key == selected.id:
            key = calls.neighbour(selected, -step * calls.listing.size)
        if key is None or (selected and key == selected.id):
            self.flash = "No further match."
        self.pick(key)

    def action_next_failure(self) -> None:
        """A failed group that has no row is only in the Console's list, so that list is the last stop."""
        run = self.source.run
        rowless = {group.name for group in run.failed_groups()} - {call.group for call in run.calls.values()}
        if self.selection.pick_next_failure(run, self.hides_requests, again=not rowless):
            self.action_clear_search()
        elif rowless:
            self.selection.picked, self.detail.follows_run = None, False
            self.action_tab("Console")
        else:
            self.flash = "No call has failed."

    def action_stack(self) -> None:
        if self.shown and (call := self.shown.selected):
            self.source.request_stack(call.id)
            self.pick(call.id)
            self.detail.tab = "Call"
            self.zoom(self.zoomed or not self.detail.display)
            self.draw()
            self.detail.call.show_stack()

    def action_ask_to_end_subprocess(self) -> None:
        """Of several, the latest. Pressing the key again then offers the one before."""
        if self.shown and (call := self.shown.selected):
            pid, command = call.subprocesses[-1]
            text = (
                f"{cut_at_word(command, _LONGEST_COMMAND)} (pid {pid})\n"
                f"{call.name} sees it fail, and the program goes on."
            )
            self.pick(call.id)
            self.keyboard.confirmation = Confirmation("End this subprocess?", text, partial(self._end, call.id, pid))

    def _end(self, call_id: str, pid: int) -> None:
        """It may have ended while the question was open, and by now its pid may be another's."""
        call = self.source.run.calls.get(call_id)
        if call and any(process.pid == pid for process in call.subprocesses):
            self.source.end_subprocess(pid)
            self.flash = f"Ending pid {pid}."
        else:
            self.flash = "That subprocess has already ended."

    def action_raw(self) -> None:
        self.flash = self._text_pane().toggle_raw()

    def action_copy(self) -> None:
        text = self._text_pane().clean_text(self.frame())
        lines = words.counted(len(text.splitlines()), "line")
        if not text:
            self.flash = "Nothing to copy."
        elif copy_with_command(text):
            self.flash = f"Copied {lines}."
        else:
            self.copy_to_clipboard(text)
            self.flash = f"Asked the terminal to copy {lines}. Not every terminal does."

    def _text_pane(self) -> TextPane:
        return self.detail.pane if isinstance(self.detail.pane, TextPane) else self.detail.call

    def action_switch_theme(self) -> None:
        self.theme = {DARK.name: LIGHT.name, LIGHT.name: DARK.name}.get(self.theme, self.theme)

    def action_help(self) -> None:
        from toolwatch.views.app.keys.help import Help

        self.keyboard.go_to(Focus.HELP)
        self.push_screen(Help())

    def action_scroll_help(self, rows: int) -> None:
        for box in self.screen.query("VerticalScroll"):
            box.scroll_relative(y=rows, animate=False)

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
