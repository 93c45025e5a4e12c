"""A line of safe text as rows of a given width."""

from functools import lru_cache

from rich.console import Console
from rich.style import Style
from rich.text import Text

from toolwatch.views.app.drawing.spans import Row
from toolwatch.views.app.drawing.theme import Tone

_console = Console(color_system=None, force_terminal=False)  # Lays text out, and prints nothing.

MATCH = Style(reverse=True, meta={"match": True})
"""Text in this style comes out in the tone `match`."""


@lru_cache(maxsize=256)
def wrapped(line: str, tone: Tone, width: int) -> list[Row]:
    """What the tool coloured keeps its colour, and the rest is in `tone`."""
    return rows_of(styled(line), tone, width)


def styled(line: str) -> Text:
    return Text.from_ansi(line) if "\x1b" in line else Text(line)


def rows_of(text: Text, tone: Tone, width: int) -> list[Row]:
    rows = [text] if text.cell_len <= width else text.wrap(_console, max(width, 2), overflow="fold")
    return [[(piece, _tone(style, tone)) for piece, style, _ in row.render(_console)] for row in rows]


def _tone(style: Style | None, otherwise: Tone) -> Tone:
    return otherwise if not style else "match" if style.meta else style
