"""Telling what a program draws from what it prints. Drawing is for the Terminal tab, and stays out of the log."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from toolwatch.sources.stdio.edited_lines import EditedLines
    from toolwatch.sources.stdio.lines import Writer

_SWITCH = re.compile(r"\x1b\[\?(47|1047|1049|2004)([hl])")
_UNFINISHED_SWITCH = re.compile(r"\x1b(\[(\?\d{0,4})?)?\Z")
_BRACKETED_PASTE = "2004"
_PLACES_CURSOR = re.compile(r"\x1b\[[\d;]*[Hfd]")
_LARGEST_FRAME = 2**17


class Drawing:
    """Follows one terminal. A writer that has drawn nothing keeps its text, whatever the others do.

    A program draws while it is on the alternate screen, and while it edits a line, which it announces by asking for
    bracketed paste. Of the first nothing stays, as on a real terminal. Of the second, the finished line does.
    """

    def __init__(self) -> None:
        self._on_screen: dict[Writer, str] = {}
        """Who draws on the alternate screen, and the text since each last placed the cursor."""
        self._editing: dict[Writer, EditedLines] = {}
        self._unfinished: dict[Writer, str] = {}
        self._lock = threading.RLock()

    @property
    def has_own_screen(self) -> bool:
        return bool(self._on_screen)

    def printed(self, writer: Writer, text: str) -> str:
        """The part of the text that belongs in the log."""
        with self._lock:
            text = self._unfinished.pop(writer, "") + text
            if unfinished := _UNFINISHED_SWITCH.search(text, max(len(text) - 8, 0)):
                text, self._unfinished[writer] = text[: unfinished.start()], unfinished[0]
            first, *rest = _SWITCH.split(text)
            kept = self._take(writer, first)
            for mode, state, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
                kept += self._switch(writer, mode, state == "h") + self._take(writer, after)
            return kept

    def leftovers(self, chosen: Callable[[Writer], bool] = lambda writer: True) -> list[tuple[Writer, str]]:
        """What the chosen writers leave by ending in the middle of their drawing, such as a traceback."""
        with self._lock:
            left = [(writer, self._on_screen.pop(writer)) for writer in list(filter(chosen, self._on_screen))]
            return left + [(writer, self._editing.pop(writer).text()) for writer in list(filter(chosen, self._editing))]

    def _switch(self, writer: Writer, mode: str, is_on: bool) -> str:
        if mode != _BRACKETED_PASTE:
            self._on_screen = {**self._on_screen, writer: ""} if is_on else {}
        elif not is_on:
            editing, self._editing = self._editing, {}
            return "".join(lines.text() for lines in editing.values())
        elif not self._on_screen and writer not in self._editing:
            from toolwatch.sources.stdio.edited_lines import EditedLines

            self._editing[writer] = EditedLines()
        return ""

    def _take(self, writer: Writer, text: str) -> str:
        if self._on_screen:
            *frames, last = _PLACES_CURSOR.split(text)
            if frames or writer in self._on_screen:
                self._on_screen[writer] = last if frames else self._on_screen[writer] + last
                # So much text with no move of the cursor is printed, by a program that has not left the screen.
                return self._on_screen.pop(writer) if len(self._on_screen[writer]) > _LARGEST_FRAME else ""
        return self._editing[writer].take(text) if writer in self._editing else text
