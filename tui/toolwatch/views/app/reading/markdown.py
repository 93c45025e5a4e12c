"""A model's Markdown as passages, block by block, so that a reply that grows lays out only its last block again."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from toolwatch.values.text import plain
from toolwatch.views.app.reading.passages import BLANK, MAX_CHARS, Passage, code_of, cut, lines_of

_FENCE = re.compile(r"(?P<indent> *)(?P<marks>`{3,}(?=[^`]*$)|~{3,})\s*(?P<language>[^\s`]*)")
_NUMBERED_ITEM = re.compile(r"\d{1,9}[.)] ")
_WINDOW_CHARS = 4_000
_CODE_INDENT = "│ "


def markdown_passages(text: str, tone: str, raw: bool) -> list[Passage]:
    """The text is read a window at a time. As it grows, all windows but the last are found in a cache."""
    if raw:
        return lines_of(text.strip("\n"), tone)
    passages: list[Passage] = []
    start, size = 0, _WINDOW_CHARS
    while start < len(text):
        more, used = _read_window(text[start : start + size], tone, is_last=start + size >= len(text))
        passages += more
        start, size = start + used, _WINDOW_CHARS if used else 2 * size
    return passages[1:]


@lru_cache(maxsize=64)
def _read_window(window: str, tone: str, is_last: bool) -> tuple[list[Passage], int]:
    """The passages of the blocks that are complete, each after a blank line, and the characters that they take up."""
    raw_lines = window.split("\n") if is_last else window.split("\n")[:-1]
    lines = [plain(line) for line in raw_lines]
    bounds = list(_block_starts(lines))
    if is_last:
        bounds.append(len(lines))
    passages = [passage for start, end in pairwise(bounds) for passage in (BLANK, *_block(lines[start:end], tone))]
    return passages, sum(len(line) + 1 for line in raw_lines[: bounds[-1] if bounds else None])


def _block(lines: list[str], tone: str) -> list[Passage]:
    while not lines[-1].strip():
        lines.pop()
    fence = _FENCE.match(lines[0])
    if fence and not fence["indent"]:
        closed = len(lines) > 1 and _closes(lines[-1], fence["marks"])
        return code_of("\n".join(lines[1:-1] if closed else lines[1:]), fence["language"] or "text", _CODE_INDENT)
    return [part for piece in _pieces(lines) for part in cut(Passage(piece, tone, "markdown"))]


def _block_starts(lines: list[str]) -> Iterator[int]:
    """Where top-level blocks begin. What is indented stays with its list item, and a numbered list stays whole."""
    first_line = ""  # Of the block that is open.
    open_marks = ""
    for index, line in enumerate(lines):
        if open_marks:
            if _closes(line, open_marks):
                first_line, open_marks = "" if first_line.startswith(open_marks) else first_line, ""
        elif line.strip():
            fence = _FENCE.match(line)
            after_a_gap = not lines[index - 1].strip() and not _same_list(first_line, line)
            if not first_line or (line[0] != " " and (fence or after_a_gap)):
                first_line = line
                yield index
            open_marks = fence["marks"] if fence else ""


def _same_list(first: str, line: str) -> bool:
    return bool(_NUMBERED_ITEM.match(first) and _NUMBERED_ITEM.match(line))


def _closes(line: str, marks: str) -> bool:
    line = line.strip()
    return line.startswith(marks) and not line.strip(marks[0])


def _pieces(block: list[str]) -> Iterator[str]:
    """A block of any length as pieces of whole lines."""
    start = chars = 0
    for index, line in enumerate(block):
        if chars and chars + len(line) > MAX_CHARS:
            yield "\n".join(block[start:index])
            start, chars = index, 0
        chars += len(line) + 1
    yield "\n".join(block[start:]).rstrip()
