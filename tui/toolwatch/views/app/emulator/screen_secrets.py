"""Finding secrets on an emulated screen, where it no longer matters in what pieces or order they were drawn."""

import re
from collections import defaultdict
from collections.abc import Iterator

from toolwatch.core.source import ProgramTerminal

Cell = tuple[int, int]
"""A row and a column."""

_BETWEEN_BORDERS = re.compile(r"[^|\u2500-\u259f]+")


def secret_cells(lines: list[str], terminal: ProgramTerminal) -> set[Cell]:
    """`lines` has one character for each cell."""
    found: set[Cell] = set()
    readings = [(_across(lines), False), *((panel, True) for panel in _panels(lines))]
    for cells, known_only in readings:
        text = "".join("\n" if cell is None else lines[cell[0]][cell[1]] for cell in cells)
        covered = terminal.cover_secrets(text, known_only)
        if covered != text:
            found.update(cell for cell, old, new in zip(cells, text, covered, strict=True) if cell and old != new)
    return found


def _across(lines: list[str]) -> list[Cell | None]:
    """The whole screen, with `None` for a line break. A line that is full goes on in the next."""
    cells: list[Cell | None] = []
    for y, line in enumerate(lines):
        cells += [(y, x) for x in range(len(line.rstrip()))]
        cells += [None] * line.endswith(" ")
    return cells


def _panels(lines: list[str]) -> Iterator[list[Cell | None]]:
    """The text to the right of each border, with its lines joined, since the program may have wrapped a secret."""
    by_border: dict[int, list[Cell | None]] = defaultdict(list)
    for y, line in enumerate(lines):
        for part in _BETWEEN_BORDERS.finditer(line):
            start = part.end() - len(part[0].lstrip())
            by_border[part.start()] += [(y, x) for x in range(start, start + len(part[0].strip()))]
    yield from filter(None, by_border.values())
