"""Text cut into passages that are small enough to lay out while a frame is drawn."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from toolwatch.values.text import plain

MAX_CHARS = 4_000
_OVERLAP_CHARS = 200
_CODE_LINES = 100


class Passage(NamedTuple):
    """Safe text that is laid out as one: a line, a stretch of code, or a block of Markdown."""

    text: str
    tone: str = "text"
    form: Literal["text", "stderr", "json", "code", "markdown"] = "text"
    language: str = ""
    indent: str = ""
    """Drawn before each of its rows."""
    overlap: str = ""
    """Where a long line was cut, the start of the rest, so that a match across the cut is still found."""


BLANK = Passage("")


def lines_of(text: str, tone: str = "text", indent: str = "") -> list[Passage]:
    """Any text, line by line."""
    return list(each_line_of(text, tone, indent))


def each_line_of(text: str, tone: str = "text", indent: str = "") -> Iterator[Passage]:
    for line in text.rstrip().split("\n"):
        yield from cut(Passage(plain(line), tone, indent=indent))


def code_of(text: str, language: str, indent: str = "") -> list[Passage]:
    """Any text as code, in stretches that are each highlighted by themselves.

    A stretch ends before a top-level definition where it can, since a lexer that starts inside a string or a
    comment colours what follows wrongly.
    """
    lines = plain(text).rstrip("\n").split("\n")
    return [part for stretch in _stretches(lines) for part in cut(Passage(stretch, "text", "code", language, indent))]


def cut(passage: Passage) -> list[Passage]:
    """`passage` in parts of at most `MAX_CHARS`, cut after a space where there is one."""
    text, start, parts = passage.text, 0, []
    if len(text) <= MAX_CHARS:
        return [passage]
    while start < len(text):
        end = start + MAX_CHARS
        if end < len(text):
            end = text.rfind(" ", start + MAX_CHARS // 2, end) + 1 or end
        parts.append(passage._replace(text=text[start:end], overlap=text[end : end + _OVERLAP_CHARS]))
        start = end
    return parts


def indented(passages: Iterable[Passage], indent: str) -> Iterator[Passage]:
    return (passage._replace(indent=indent + passage.indent) for passage in passages)


def joined(passages: Iterable[Passage]) -> str:
    """The text of `passages`, with the lines that were cut made whole again."""
    return "".join(passage.text + ("" if passage.overlap else "\n") for passage in passages).strip("\n")


def _stretches(lines: list[str]) -> Iterator[str]:
    stretch: list[str] = []
    chars = 0
    for line in lines:
        at_top_level = bool(stretch) and not stretch[-1] and line[:1].strip() != ""
        half_full = len(stretch) >= _CODE_LINES // 2 or chars >= MAX_CHARS // 2
        full = len(stretch) >= _CODE_LINES or chars + len(line) > MAX_CHARS
        if stretch and (full or (half_full and at_top_level)):
            yield "\n".join(stretch)
            stretch, chars = [], 0
        stretch.append(line)
        chars += len(line) + 1
    yield "\n".join(stretch)
