"""What differs between two texts, in a few words."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

from toolwatch.values.prefixes import shared_length
from toolwatch.values.text import keep_ends, one_line

SAME, REMOVED, ADDED = "same", "removed", "added"

_WORD = re.compile(r"\w{1,40}(?:[.,']\w{1,40})?|\s+|.")
_MOST_WORDS_COMPARED = 1_000  # The time that difflib takes grows with the square of this.
_MOST_EDITS = 3
_CONTEXT_CHARS = 30
_EDIT_CHARS = 80
_MARKS = {SAME: "{}", REMOVED: "[-{}-]", ADDED: "{{+{}+}}"}


class Piece(NamedTuple):
    kind: str
    """`SAME`, `REMOVED` or `ADDED`."""
    text: str
    """Plain, on one line. It has `…` where something is left out."""


def word_diff(a: str, b: str) -> list[Piece]:
    """The first few edits that turn `a` into `b`, each with a little of the text around it."""
    edits = list(islice(_edits(_WORD.findall(a), _WORD.findall(b)), _MOST_EDITS + 1))
    pieces = []
    for number, (same, removed, added) in enumerate(edits):
        is_last = number == len(edits) - 1
        pieces.append(Piece(SAME, _context(same, after_an_edit=number > 0, before_an_edit=not is_last)))
        if not is_last:
            only_spaces = removed.split() == added.split()
            for kind, text in ((REMOVED, removed), (ADDED, added)):
                text = keep_ends(text, _EDIT_CHARS)
                shown = _on_one_line(text)
                pieces.append(Piece(kind, ascii(text)[1:-1] if only_spaces or not shown else shown))
        elif removed or added:
            pieces.append(Piece(SAME, "… (and more)"))
    return [piece for piece in pieces if piece.text]


def marked(pieces: list[Piece]) -> str:
    """As `git diff --word-diff` writes it: `The refund is [-Approved-]{+Denied+}.`"""
    return "".join(_MARKS[kind].format(text) for kind, text in pieces)


def _edits(a: list[str], b: list[str]) -> Iterator[tuple[str, str, str]]:
    """The text before each edit, and what it removes and adds. The last is the text after them, with no edit."""
    start = shared_length(a, b)
    end = shared_length(a[start:][::-1], b[start:][::-1])
    same, ending = "".join(a[:start]), "".join(a[len(a) - end :])
    a, b = a[start : len(a) - end], b[start : len(b) - end]
    matcher = SequenceMatcher(str.isspace, a[:_MOST_WORDS_COMPARED], b[:_MOST_WORDS_COMPARED], autojunk=False)
    at_a = at_b = 0
    for match in matcher.get_matching_blocks():
        shared = "".join(a[match.a : match.a + match.size])
        if shared.strip():  # Words that have only a space between them are one edit.
            yield same, "".join(a[at_a : match.a]), "".join(b[at_b : match.b])
            same, at_a, at_b = shared, match.a + match.size, match.b + match.size
    if a[at_a:] or b[at_b:]:
        yield same, "".join(a[at_a:]), "".join(b[at_b:])
        same = ""
    yield same + ending, "", ""


def _context(text: str, after_an_edit: bool, before_an_edit: bool) -> str:
    """Only the words next to an edit are kept."""
    if len(text) > _CONTEXT_CHARS * max(after_an_edit + before_an_edit, 1):
        head, tail = text[:_CONTEXT_CHARS], text[-_CONTEXT_CHARS:]
        head = head.rpartition(" ")[0] or head if after_an_edit or not before_an_edit else ""
        tail = tail.partition(" ")[2] or tail if before_an_edit else ""
        text = f"{head}…{tail}"
    return _on_one_line(text)


def _on_one_line(text: str) -> str:
    """Unlike `one_line`, this keeps a space at either end."""
    return one_line("|" + re.sub(r"\s+", " ", text) + "|")[1:-1]
