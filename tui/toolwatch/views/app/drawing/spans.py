"""Rows as plain data: pieces of text, each in a tone. Nothing here is ever parsed as markup."""

from rich.cells import cell_len, set_cell_size

from toolwatch.views.app.drawing.theme import Tone
from toolwatch.views.wording.words import STATE_GLYPHS

Span = tuple[str, Tone]
Row = list[Span]

CURSOR: Span = ("▌", "key")
"""A row that starts with it is the selected one."""

_PULSE_CELLS_PER_S = 10


def width_of(row: Row) -> int:
    return sum(cell_len(text) for text, _ in row)


def fit(text: str, width: int) -> str:
    """Exactly `width` cells, ending in `…` if cut."""
    if width <= 0:
        return ""
    if text.isascii():
        return text.ljust(width) if len(text) <= width else text[: width - 1] + "…"
    text = text[: 8 * width]
    size = cell_len(text)
    if size <= width:
        return text + " " * (width - size)
    kept = set_cell_size(text, width - 1)
    return kept + (" " if kept.rstrip().endswith("…") else "…")


def fit_end(text: str, width: int) -> str:
    """Like `fit`, for a path or a test's id, where the end matters most."""
    if cell_len(text) <= width or width <= 1:
        return fit(text, width)
    text = text[-width:]
    while cell_len(text) >= width:
        text = text[1:]
    return fit(f"…{text}", width)


def fit_row(row: Row, width: int) -> Row:
    """Exactly `width` cells, ending in `…` if cut."""
    fitted: Row = []
    for at, (text, tone) in enumerate(row):
        size = cell_len(text[: 8 * width + 8])
        if size > width:
            return [*fitted, (fit(text, width), tone)]
        if size == width and any(later.strip() for later, _ in row[at + 1 :]):
            return [*fitted, (fit(f"{text} ", width), tone)]
        fitted.append((text, tone))
        width -= size
    return [*fitted, (" " * width, "text")]


def spread(left: Row, right: Row, width: int) -> Row:
    """`right` at the right edge, and as much of `left` as there is room for."""
    room = width - width_of(right)
    return [*fit_row(left, room - 1), (" ", "text"), *right] if room > 0 else fit_row(right, width)


def glyph(state: str) -> Span:
    """Three cells with its gap, whether the symbol takes one or two."""
    return fit(STATE_GLYPHS[state], 3), state


def diff_tone(line: str) -> str:
    return {"- ": "error", "+ ": "done"}.get(line[:2], "text")


def bar(fraction: float, width: int) -> Row:
    whole, half = divmod(int(fraction * width * 2), 2)
    return [("━" * whole + "╸" * half, "running"), ("─" * (width - whole - half), "faint")]


def pulse(seconds: float, width: int) -> Row:
    """A bar for unknown progress: a short piece that moves back and forth."""
    size = min(max(width // 5, 2), width)
    room = width - size
    at = room - abs(int(seconds * _PULSE_CELLS_PER_S) % (2 * room) - room) if room else 0
    return [("─" * at, "faint"), ("━" * size, "running"), ("─" * (room - at), "faint")]
