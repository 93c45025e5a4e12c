"""A line of safe text as rows of a given width."""

from functools import lru_cache

from rich.console import Console
from rich.style import Style
from rich.text import Text

from toolwatch.views.app.spans import Row
from toolwatch.views.app.theme import Tone

_console = Console(color_system=None, force_terminal=False)  # Lays text out, and prints nothing.
_MATCH = Style(reverse=True, bold=True, meta={"match": True})


def wrapped(line: str, tone: Tone, width: int, query: str = "") -> list[Row]:
    """What the tool coloured keeps its colour, what `query` finds is marked, and the rest is in `tone`."""
    if len(line) <= width and line.isascii() and "\x1b" not in line and not query:
        return [[(line, tone)]]
    return _laid_out(line, tone, max(width, 2), query)


@lru_cache(maxsize=256)
def _laid_out(line: str, tone: Tone, width: int, query: str) -> list[Row]:
    text = Text.from_ansi(line) if "\x1b" in line else Text(line)
    if query:
        text.highlight_words([query], _MATCH, case_sensitive=False)
    return [
        [(segment.text, _tone(segment.style, tone)) for segment in row.render(_console)]
        for row in text.wrap(_console, width, overflow="fold")
    ]


def _tone(style: Style | None, otherwise: Tone) -> Tone:
    return otherwise if not style else "match" if style.meta else style
