"""What a line editor such as prompt_toolkit leaves on the terminal, after all its redrawing."""

from contextlib import suppress

import pyte

_COLUMNS = 2_000
_ROWS = 100


class EditedLines(pyte.Screen):
    def __init__(self) -> None:
        super().__init__(_COLUMNS, _ROWS)
        self._stream = pyte.Stream(self)
        self._scrolled_off: list[str] = []

    def take(self, text: str) -> str:
        """Returns the lines that are now too far up to be drawn again."""
        with suppress(Exception):  # pyte raises on codes that it does not know, and then starts afresh.
            self._stream.feed(text.replace("\n", "\r\n"))
        lines, self._scrolled_off = self._scrolled_off, []
        return "".join(f"{line}\n" for line in lines)

    def text(self) -> str:
        text = "\n".join(map(self._line, range(_ROWS))).rstrip("\n")
        return text and f"{text}\n"

    def index(self) -> None:
        if self.cursor.y == _ROWS - 1:
            self._scrolled_off.append(self._line(0))
        super().index()

    def _line(self, y: int) -> str:
        cells = self.buffer[y]
        return "".join(cells[x].data for x in range(max(cells, default=-1) + 1)).rstrip()
