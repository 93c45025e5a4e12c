"""Finding a call: by a search, or by going to the next failure."""

from textual import events

from toolwatch.core.model.group import FAILED
from toolwatch.views.app.boxes.area import Boxes
from toolwatch.views.app.calls.search import Search
from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.keys.key import HelpSection, Key
from toolwatch.views.app.keys.moving import Moving
from toolwatch.views.app.watch_app import AppPart, WatchApp


def _has_failures(frame: Frame) -> bool:
    return bool(frame.run.failures or frame.run.group_outcomes[FAILED])


class Searching(AppPart):
    HELP_SECTION = HelpSection.MOVING
    KEYS = (
        Key({"e": "next_failure"}, "next failure", "next failure", hint_if=_has_failures, rank=3),
        Key({"/": "search"}, "search calls, requests and groups", "search"),
        Key({"enter": "keep_matches"}, hint="keep the matches", focus=(Focus.SEARCH,), rank=1),
        Key({"escape": "clear_search"}, hint="clear search", focus=(Focus.SEARCH,), rank=1),
        Key(
            {"escape": "go_back"},
            hint="clear search",
            when=lambda frame: bool(frame.query) and not frame.zoomed,
            rank=1,
        ),
        Key({"escape": "go_back"}, hint="back", when=lambda frame: bool(frame.query) and frame.zoomed, rank=2),
        Key(
            {"n": "next_match(1)", "N": "next_match(-1)"},
            "next and previous match",
            "match",
            when=lambda frame: bool(frame.query),
            rank=1,
        ),
    )

    def __init__(self, app: WatchApp, moving: Moving, boxes: Boxes) -> None:
        super().__init__(app)
        self._moving, self._calls, self._detail, self._boxes = moving, moving.overview.calls, moving.detail, boxes
        self._search: Search | None = None

    def add_to(self, frame: Frame) -> Frame:
        search = self._search
        if search is None or not search.query:
            return frame
        matches = search.matches(frame.run)
        return frame._replace(query=search.query, matches=matches, search_note=search.note(frame.run))

    def changes_without_events(self) -> bool:
        return bool(self._search and self._search.query and self._search.pending)

    def action_search(self) -> None:
        self._search = self._search or Search("")
        self.app.keyboard.go_to(Focus.SEARCH)

    async def take_typing(self, event: events.Key | events.Paste) -> None:
        """`Answering` has already put the typing into the input."""
        field = self._boxes.input_for(self.app.keyboard.focus)
        if self.app.keyboard.focus is Focus.SEARCH and field and self._search and field.value != self._search.query:
            self._search.query, self._calls.top = field.value, 0
            self.app.draw()
            if field.value:
                self._moving.pick(self._calls.neighbour(self.app.frame().selected, 0))
                self.app.draw()

    def action_keep_matches(self) -> None:
        self.app.keyboard.go_to(Focus.VIEWER)

    def action_clear_search(self) -> None:
        self._search = None
        if field := self._boxes.input_for(Focus.SEARCH):
            field.put("")
        self.app.keyboard.go_to(Focus.VIEWER)
        self.app.draw()
        self._moving.pick(self._moving.selection.picked)

    def action_go_back(self) -> None:
        """Leave the zoom first, and clear the search at the next press."""
        if self._moving.zoomed:
            self._moving.zoom(False)
        else:
            self.action_clear_search()

    def action_next_match(self, step: int) -> None:
        """Look in the open tab first, then in the next call that matches, and wrap around at the end."""
        if self._detail.text_pane.next_match(step):
            return
        calls, selected = self._calls, self.app.frame().selected
        key = calls.neighbour(selected, step)
        if selected and key == selected.id:
            key = calls.neighbour(selected, -step * calls.listing.size)
        if key is None or (selected and key == selected.id):
            self.app.flash = "No further match."
        self._moving.pick(key)

    def action_next_failure(self) -> None:
        """A failed group that has no row is only in the Console's list, so that list is the last stop."""
        frame = self.app.frame()
        run = frame.narrow().run
        rowless = {group.name for group in run.failed_groups()} - {call.group for call in run.calls.values()}
        rowless = set() if frame.narrowed else rowless
        if self._moving.selection.pick_next_failure(run, again=not rowless):
            self.action_clear_search()
        elif rowless:
            self._moving.selection.picked, self._detail.follows_run = None, False
            self._moving.open_tab("Console")
        else:
            self.app.flash = "No call has failed."
