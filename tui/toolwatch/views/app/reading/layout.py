"""A passage as rows on the screen, with what a search finds marked."""

import re
from functools import lru_cache

from rich.text import Text

from toolwatch.values.text import uncoloured
from toolwatch.views.app.drawing.spans import Row
from toolwatch.views.app.drawing.theme import Palette
from toolwatch.views.app.drawing.wrapping import MATCH, rows_of, styled
from toolwatch.views.app.reading.passages import Passage


@lru_cache(maxsize=512)
def laid_out(passage: Passage, width: int, palette: Palette, query: str) -> list[Row]:
    """At least one row, each with a margin of one cell. Standard error has a mark there as well as a colour."""
    indent = passage.indent[: width // 2]
    room = max(width - len(indent) - 2, 2)
    lines = _lines(passage, room, palette)
    if query:
        marked = sum(_mark(line, query, passage.overlap if line is lines[-1] else "") for line in lines)
        if passage.form == "markdown" and marked < len(_pattern(query).findall(passage.text + passage.overlap)):
            # Rendering took out or broke up some of what was found, so the source is shown.
            return laid_out(passage._replace(form="text"), width, palette, query)
    margin: Row = [("┃" if passage.form == "stderr" else " ", "warning"), (indent, "faint")]
    return [[*margin, *row] for line in lines for row in rows_of(line, passage.tone, room)] or [margin]


def has_match(passage: Passage, query: str) -> bool:
    return _pattern(query).search(uncoloured(passage.text) + passage.overlap) is not None


def is_marked(row: Row) -> bool:
    return any(tone == "match" for _, tone in row)


def with_matches(line: str, tone: str, query: str) -> Row:
    """A line of plain text as one row."""
    parts = _pattern(query).split(line) if query else [line]
    return [(part, "match" if index % 2 else tone) for index, part in enumerate(parts)]


def _lines(passage: Passage, width: int, palette: Palette) -> list[Text]:
    if passage.form in ("text", "stderr"):
        return [styled(line) for line in passage.text.split("\n")]
    from toolwatch.views.app.reading.renderers import renderers_for

    renderers = renderers_for(palette)
    if passage.form == "json":
        return [renderers.json(passage.text)]
    if passage.form == "code":
        return renderers.code(passage.text, passage.language)
    return renderers.markdown(passage.text, passage.tone, width)


def _mark(line: Text, query: str, overlap: str) -> int:
    """Marks each match, and counts them."""
    matches = list(_pattern(query).finditer(line.plain + overlap))
    for match in matches:
        line.stylize(MATCH, *match.span())
    return len(matches)


@lru_cache(maxsize=8)
def _pattern(query: str) -> re.Pattern[str]:
    """Ignores case, and finds a quote or a backslash also where JSON has escaped it."""
    letters = ("\\\\?" * (letter in '"\\') + re.escape(letter) for letter in query)
    return re.compile(f"({''.join(letters)})", re.IGNORECASE)
