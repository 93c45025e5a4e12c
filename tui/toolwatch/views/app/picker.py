"""The list of recent runs that plain `toolwatch` opens."""

import asyncio
import os
import time
from collections.abc import Callable, Iterable
from itertools import islice
from typing import ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.theme import Theme
from textual.widgets import Input, Static

from toolwatch.core.model.run_entry import RunEntry
from toolwatch.views.app.drawing.theme import DARK, TERMINAL, Palette
from toolwatch.views.app.picker_list import RunList
from toolwatch.views.reports import runs
from toolwatch.views.wording import words

_BATCH = 50
_HINTS = (("↑↓", "select"), ("enter", "open"), ("esc", "quit"))


class Picker(App[RunEntry]):
    CSS = """
    Screen { overflow: hidden; }
    #top { height: 1; }
    #hints { dock: bottom; height: 1; padding: 0 1; }
    Input, Input:focus { height: 1; border: none; padding: 0 1; background: $surface; }
    RunList {
        height: 1fr;
        border: round $faint;
        border-title-color: $foreground;
        border-title-style: bold;
    }
    """
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,ctrl+p", "move(-1)", priority=True),
        Binding("down,ctrl+n", "move(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
        Binding("escape", "clear_or_quit", priority=True),
        Binding("ctrl+c,ctrl+q", "quit", priority=True),
    ]

    def __init__(
        self, entries: Iterable[RunEntry], cwd: str, clock: Callable[[], float] = time.time, theme: Theme = DARK
    ) -> None:
        super().__init__(ansi_color=theme.ansi)
        self._unread, self._cwd, self._clock = iter(entries), cwd, clock
        self._all_read = self._open_when_found = False
        self.register_theme(DARK)
        self.theme = theme.name
        self._list = RunList(Palette(theme))
        self._filter = Input(placeholder="Type to filter")

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"muted": "ansi_default", "faint": "ansi_bright_black"}

    def compose(self) -> ComposeResult:
        yield Static(id="top")
        yield self._filter
        yield self._list
        hints = "  ".join(f"[b $primary]{key}[/] [$muted]{does}[/]" for key, does in _HINTS)
        yield Static(hints, id="hints")

    def on_mount(self) -> None:
        self._filter.cursor_blink = False
        self._list.border_title = "Recent runs"
        self._show()
        self.run_worker(self._read_entries())

    def on_input_changed(self, event: Input.Changed) -> None:
        self._open_when_found = False
        self._list.filter(event.value)
        self._show()

    def on_input_submitted(self) -> None:
        self._open_when_found = True
        self._show()

    def on_run_list_chosen(self, event: RunList.Chosen) -> None:
        self.exit(event.entry)

    def action_move(self, rows: int) -> None:
        self._list.move(rows)

    def action_page(self, pages: int) -> None:
        self._list.move(pages * self._list.page_rows)

    def action_clear_or_quit(self) -> None:
        if self._filter.value:
            self._filter.clear()
        else:
            self.exit()

    async def _read_entries(self) -> None:
        """A few at a time and off the drawing thread, since each may need a file read."""
        while not self._all_read:
            batch = await asyncio.to_thread(lambda: list(islice(self._unread, _BATCH)))
            if not self.is_running:  # Textual may remove the widgets before it stops this worker.
                return
            self._all_read = len(batch) < _BATCH
            self._list.add([(entry, runs.row(entry, self._cwd, self._clock())) for entry in batch])
            self._show()

    def _show(self) -> None:
        shown, total = self._list.counts
        if self._open_when_found and self._list.selected:
            self.exit(self._list.selected)
        count = words.counted(total, "run") if shown == total else f"{shown:,} of {words.counted(total, 'run')}"
        count += "" if self._all_read else ", looking for more…"
        top = Content.assemble((" toolwatch ", "b reverse $primary"), "  ", (count, "$muted"))
        self.query_one("#top", Static).update(top)
        if self._all_read:
            self._list.when_empty = ("No run matches. Esc clears the filter.",) if total else runs.NO_RUNS
        self._list.refresh()


def pick_run(entries: Iterable[RunEntry], cwd: str) -> RunEntry | None:
    """The run that the user chose, or `None` if they left."""
    return Picker(entries, cwd, theme=TERMINAL if "NO_COLOR" in os.environ else DARK).run()
