"""Terminal: what the program has drawn on its own terminal."""

from typing import TYPE_CHECKING

from textual import events
from textual.geometry import Size

from toolwatch.core.source import ProgramTerminal
from toolwatch.views.app.drawing.pane import Pane
from toolwatch.views.app.drawing.spans import Row
from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.keys.border_keys import GIVE_KEYBOARD, TAKE_KEYBOARD

if TYPE_CHECKING:
    from toolwatch.views.app.emulator.screen import Emulator


class TerminalPane(Pane):
    """Until the program wants keys or a person looks, nothing is emulated and its terminal keeps its size."""

    def __init__(self) -> None:
        super().__init__("terminal")
        self._emulator: Emulator | None = None
        self.last_size: Size | None = None

    def follow(self, terminal: ProgramTerminal, size: Size) -> None:
        """Take in the program's output. This also answers a program that asks where the cursor is."""
        self.last_size = size
        columns, rows = max(size.width, 2), max(size.height, 1)
        if self._emulator is None:
            from toolwatch.views.app.emulator.screen import Emulator

            self._emulator = Emulator(terminal, columns, rows)
        self._emulator.resize(columns, rows)
        self._emulator.catch_up()

    def send(self, event: events.Key | events.Paste) -> None:
        if self._emulator:
            self._emulator.send(event)

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        has_keys = frame.focus is Focus.PROGRAM
        key = TAKE_KEYBOARD if has_keys else GIVE_KEYBOARD
        self.caption(f"{key.hint_label} {key.hint}" if frame.has_terminal else "")
        return self._emulator.rows(show_cursor=has_keys) if self._emulator else []
