"""Fitting a report's lines to a terminal, which would break them in the middle of a word."""

import textwrap
from collections.abc import Iterable, Iterator

_LEAST_INDENT = 4


def wrapped(lines: Iterable[str], width: int | None) -> Iterator[str]:
    """`width` is the terminal's. Lines for a file or a pipe have none, and stay whole."""
    for line in lines:
        yield from _rows(line, width) if line and width is not None else [line]


def _rows(line: str, width: int) -> Iterator[str]:
    """Break between figures, and between words only where one figure is too long."""
    indent = " " * max(len(line) - len(line.lstrip(" ")) + 2, _LEAST_INDENT)
    row, *parts = line.split(" · ")
    rows = [row]
    for part in parts:
        if len(joined := f"{rows[-1]} · {part}") <= width:
            rows[-1] = joined
        else:
            rows.append(indent + part)
    for row in rows:
        yield from textwrap.wrap(row, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
