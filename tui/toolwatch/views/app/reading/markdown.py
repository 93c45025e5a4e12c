"""A model's Markdown as passages, block by block, so that a reply that grows lays out only its last block again."""

import re
from collections.abc import Iterator

from toolwatch.core.text import plain
from toolwatch.views.app.reading.passages import BLANK, MAX_CHARS, Passage, code_of, cut, lines_of

_FENCE = re.compile(r"(?P<indent> *)(?P<marks>`{3,}(?=[^`]*$)|~{3,})\s*(?P<language>[^\s`]*)")
_NUMBERED_ITEM = re.compile(r"\d{1,9}[.)] ")
_CODE_INDENT = "│ "


def markdown_passages(text: str, tone: str, raw: bool) -> list[Passage]:
    if raw:
        return lines_of(text.strip("\n"), tone)
    passages: list[Passage] = []
    for block in _blocks(plain(text).split("\n")):
        if passages:
            passages.append(BLANK)
        fence = _FENCE.match(block[0])
        if fence and not fence["indent"]:
            closed = len(block) > 1 and _closes(block[-1], fence["marks"])
            code = block[1:-1] if closed else block[1:]
            passages += code_of("\n".join(code), fence["language"] or "text", _CODE_INDENT)
        else:
            passages += [part for piece in _pieces(block) for part in cut(Passage(piece, tone, "markdown"))]
    return passages


def _blocks(lines: list[str]) -> Iterator[list[str]]:
    """Top-level blocks. What is indented stays with the list item above it, and a numbered list stays whole."""
    block: list[str] = []
    open_marks = ""
    for line in lines:
        if open_marks:
            block.append(line)
            if _closes(line, open_marks):
                if block[0].startswith(open_marks):
                    yield block
                    block = []
                open_marks = ""
            continue
        fence = _FENCE.match(line)
        if block and line[:1].strip() and (fence or not (block[-1].strip() or _same_list(block[0], line))):
            yield block
            block = []
        if block or line.strip():
            block.append(line)
        if fence:
            open_marks = fence["marks"]
    if block:
        yield block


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
