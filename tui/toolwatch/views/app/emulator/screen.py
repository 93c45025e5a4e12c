"""The screen of a program that draws on its terminal, emulated with pyte so that it draws over nothing of ours."""

import re
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import Any

import pyte
from rich.color import Color
from rich.style import Style
from textual import events

from toolwatch.core.source import ProgramTerminal
from toolwatch.views.app.drawing.spans import Row
from toolwatch.views.app.emulator.key_codes import code_for
from toolwatch.views.app.emulator.screen_secrets import Cell, secret_cells

# pyte keeps a private mode under its number shifted left by five bits.
_APPLICATION_CURSOR_KEYS = 1 << 5
_BRACKETED_PASTE = 2004 << 5
_ALTERNATE_SCREENS = {47, 1047, 1049}
_COLOUR_NAMES = ("black", "red", "green", "brown", "blue", "magenta", "cyan", "white")
_COLOUR_NUMBERS = {
    prefix + name: number + offset
    for prefix, offset in (("", 0), ("bright", 8))
    for number, name in enumerate(_COLOUR_NAMES)
} | {"bfightmagenta": 13}  # pyte 0.8.2 uses this spelling for the background colour.
_CONTROL_SEQUENCE = re.compile(rb"(\x1b\[[0-?]*[ -/]*[@-~])")
_FLOOD_BYTES = 16_000


class Emulator:
    def __init__(self, terminal: ProgramTerminal, columns: int, rows: int) -> None:
        self._terminal = terminal
        self._screen = _Screen(terminal, columns, rows)
        self._stream = pyte.ByteStream(self._screen)
        self._rows: dict[int, Row] = {}
        self._texts: dict[int, str] = {}
        self._secret_cells: set[Cell] = set()
        self._cursor: tuple[int, int] | None = None
        terminal.resize(columns, rows)

    def resize(self, columns: int, rows: int) -> None:
        screen = self._screen
        if (columns, rows) == (screen.columns, screen.lines):
            return
        # pyte would drop lines from the top even of a screen that is nearly empty. Drop only to keep the cursor in.
        column, line = screen.cursor.x, screen.cursor.y
        dropped = max(line + 1 - rows, 0)
        kept = {y - dropped: screen.buffer[y] for y in range(dropped, min(dropped + rows, screen.lines))}
        screen.resize(rows, columns)
        screen.buffer.clear()
        screen.buffer.update(kept)
        screen.cursor.x, screen.cursor.y = min(column, columns - 1), line - dropped
        self._terminal.resize(columns, rows)

    def catch_up(self) -> None:
        """Draw what the program has written. Of a flood, only the last screenful is drawn: pyte is slow."""
        data = self._terminal.take_output()
        if len(data) > _FLOOD_BYTES:
            data = b"\n".join(data.split(b"\n")[-self._screen.lines - 1 :])
        for piece in _CONTROL_SEQUENCE.split(data):
            with suppress(Exception):  # pyte raises on codes that it does not know, and then starts afresh.
                self._stream.feed(piece)

    def send(self, event: events.Key | events.Paste) -> None:
        modes = self._screen.mode
        if isinstance(event, events.Key):
            text = code_for(event.key, event.character, _APPLICATION_CURSOR_KEYS in modes)
        else:
            text = f"\x1b[200~{event.text}\x1b[201~" if _BRACKETED_PASTE in modes else event.text
        self._terminal.send_keys(text.encode(errors="replace"))

    def rows(self, show_cursor: bool) -> list[Row]:
        screen = self._screen
        cursor = (min(screen.cursor.x, screen.columns - 1), screen.cursor.y)
        before, self._cursor = self._cursor, cursor if show_cursor and not screen.cursor.hidden else None
        for y in screen.dirty | self._find_secrets() | {place[1] for place in (before, self._cursor) if place}:
            self._rows.pop(y, None)
        screen.dirty.clear()
        for y in range(screen.lines):
            if y not in self._rows:
                self._rows[y] = self._row(y)
        return [self._rows[y] for y in range(screen.lines)]

    def _find_secrets(self) -> set[int]:
        """Returns the rows whose masks have changed. A secret may have been learned since it was drawn."""
        screen = self._screen
        for y in screen.dirty:
            self._texts[y] = "".join(screen.buffer[y][x].data[:1] or " " for x in range(screen.columns))
        before = self._secret_cells
        self._secret_cells = secret_cells([self._texts[y] for y in range(screen.lines)], self._terminal)
        return {y for y, _ in before ^ self._secret_cells}

    def _row(self, y: int) -> Row:
        cells = [self._screen.buffer[y][x] for x in range(self._screen.columns)]
        cells = [cell._replace(data="*") if (y, x) in self._secret_cells else cell for x, cell in enumerate(cells)]
        if self._cursor and self._cursor[1] == y:
            cell = cells[self._cursor[0]]
            cells[self._cursor[0]] = cell._replace(reverse=not cell.reverse)
        runs = groupby(cells, key=lambda cell: cell[1:])
        return [("".join(cell.data for cell in run), _style(*looks)) for looks, run in runs]


class _Screen(pyte.Screen):
    def __init__(self, terminal: ProgramTerminal, columns: int, rows: int) -> None:
        self._terminal = terminal
        self._main_screen: tuple[dict[int, Any], int, int] | None = None
        super().__init__(columns, rows)

    def write_process_input(self, data: str) -> None:
        """Answers a request such as for the cursor's position, unless the program has stopped listening."""
        if self._terminal.wants_keys:
            self._terminal.send_keys(data.encode())

    def set_mode(self, *modes: int, **kwargs: Any) -> None:
        """Adds the alternate screen of editors and pagers, which pyte lacks."""
        if kwargs.get("private") and _ALTERNATE_SCREENS.intersection(modes) and not self._main_screen:
            self._main_screen = dict(self.buffer), self.cursor.x, self.cursor.y
            self.buffer.clear()
            self.dirty.update(range(self.lines))
        super().set_mode(*modes, **kwargs)

    def reset_mode(self, *modes: int, **kwargs: Any) -> None:
        if kwargs.get("private") and _ALTERNATE_SCREENS.intersection(modes) and self._main_screen:
            (lines, x, y), self._main_screen = self._main_screen, None
            self.buffer.clear()
            self.buffer.update(lines)
            self.cursor_position(y + 1, x + 1)
            self.dirty.update(range(self.lines))
        super().reset_mode(*modes, **kwargs)


@lru_cache(maxsize=512)
def _style(fg: str, bg: str, bold: bool, italic: bool, underline: bool, strike: bool, reverse: bool, _: bool) -> Style:
    colours = _colour(fg), _colour(bg)
    return Style.from_color(*colours) + Style(
        bold=bold, italic=italic, underline=underline, strike=strike, reverse=reverse
    )


def _colour(name: str) -> Color | None:
    """pyte gives a colour as a name, or as hexadecimal digits."""
    if name in _COLOUR_NUMBERS:
        return Color.from_ansi(_COLOUR_NUMBERS[name])
    return Color.parse(f"#{name}") if len(name) == 6 else None
