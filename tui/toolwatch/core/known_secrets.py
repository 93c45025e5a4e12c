"""Secrets whose values are known, and finding them again: whole, escaped, or cut short."""

import json
import re
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from os.path import commonprefix
from urllib.parse import quote, quote_plus, unquote

from toolwatch.core.secret_names import LONGEST_SECRET, SHORTEST_SECRET, is_distinctive
from toolwatch.core.secret_shapes import Span, holds_any, looks_random, positions

_EDGE = 4  # A secret is looked for by this many of its first and last characters, which also finds a part of it.
_LIMIT = 1_000
_CUTS = ("…", "...")
_SCHEME = re.compile(r"(?:bearer|basic|token|bot) +", re.IGNORECASE)


class KnownSecrets:
    """Holds the first thousand forms of secrets that were added with `keep`, and the latest thousand of the rest."""

    def __init__(self) -> None:
        self._kept: set[str] = set()
        self._recent: dict[str, None] = {}
        self._forwards, self._backwards = _SortedTexts(), _SortedTexts()
        self._edges: dict[str, int] = {}
        """How many secrets begin or end with each. Text that holds none of these holds no known secret."""

    def add(self, secret: str, *, keep: bool = False) -> bool:
        """Returns whether the secret is new."""
        secret, keep = secret.strip(), keep and len(self._kept) < _LIMIT
        if not _EDGE <= len(secret) <= LONGEST_SECRET or secret in self._kept or (secret in self._recent and not keep):
            return False
        for form in _forms(secret) - self._kept:
            if form in self._recent:
                self._forget(form)
            self._forwards.add(form)
            self._backwards.add(form[::-1])
            for edge in (form[:_EDGE], form[-_EDGE:]):
                self._edges[edge] = self._edges.get(edge, 0) + 1
            if keep:
                self._kept.add(form)
            else:
                self._recent[form] = None
        while len(self._recent) > _LIMIT:
            self._forget(next(iter(self._recent)))
        return True

    def may_be_in(self, text: str) -> bool:
        return holds_any(text, self._edges)

    def find(self, text: str) -> Iterator[Span]:
        """Where known secrets are in `text`, and the parts of them that a cut or the end of a line has left."""
        for start in positions(text, self._edges):
            whole, part = self._forwards.match(text[start : start + self._forwards.longest])
            if whole >= SHORTEST_SECRET or (whole and not _is_inside_word(text, start, start + whole)):
                yield start, start + whole
            end = start + part
            if _gives_away(text[start:end], text.startswith(_CUTS, end), text[end : end + 1]):
                yield start, end
            end = start + _EDGE
            _, part = self._backwards.match(text[max(end - self._backwards.longest, 0) : end][::-1])
            start = end - part
            if _gives_away(text[start:end], text.endswith(_CUTS, 0, start), text[start - 1 : start]):
                yield start, end

    def unfinished_from(self, text: str) -> int:
        """Where the end of `text` is the beginning of a known secret, or `len(text)`."""
        if not self._edges:
            return len(text)
        # So few characters count only at the start of a word.
        last_few = range(max(len(text) - _EDGE + 1, 0), len(text))
        starts = [start for start in last_few if not text[start - 1 : start].isalnum()]
        starts += positions(text, self._edges, max(len(text) - self._forwards.longest, 0))
        return min((start for start in starts if self._forwards.has_longer(text[start:])), default=len(text))

    def _forget(self, form: str) -> None:
        del self._recent[form]
        self._forwards.remove(form)
        self._backwards.remove(form[::-1])
        for edge in (form[:_EDGE], form[-_EDGE:]):
            self._edges[edge] -= 1
            if not self._edges[edge]:
                del self._edges[edge]


class _SortedTexts:
    """Sorted, so that a thousand keys with the same prefix cost no more to compare with than one."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self.longest = 0

    def add(self, text: str) -> None:
        insort(self._texts, text)
        self.longest = max(self.longest, len(text))

    def remove(self, text: str) -> None:
        del self._texts[bisect_left(self._texts, text)]

    def has_longer(self, beginning: str) -> bool:
        after = bisect_right(self._texts, beginning)
        return after < len(self._texts) and self._texts[after].startswith(beginning)

    def match(self, text: str) -> tuple[int, int]:
        """The length of the longest entry that `text` begins with, and the most characters that it shares with any."""
        after = bisect_right(self._texts, text)
        shared = max(_shared_length(text, entry) for entry in self._texts[max(after - 1, 0) : after + 1])
        while after and not text.startswith(entry := self._texts[after - 1]):
            after = bisect_right(self._texts, text[: _shared_length(text, entry)])
        return len(self._texts[after - 1]) if after else 0, shared


def _forms(secret: str) -> set[str]:
    """The ways in which a program may write a secret, or the part of it that matters."""
    parts = {unquote(secret)}
    if scheme := _SCHEME.match(secret):
        parts.add(secret[scheme.end() :])
    if "\n" in secret:
        parts.update(line for line in map(str.strip, secret.splitlines()) if " " not in line or looks_random(line))
    if "=" in secret.rstrip("="):  # The values in a cookie
        parts.update(filter(looks_random, (pair.partition("=")[2] for pair in secret.split(";"))))
    forms = set()
    for part in {secret, *(part for part in parts if is_distinctive(part) and not part.startswith("-----"))}:
        data = part.encode(errors="replace")
        forms |= {part, json.dumps(part)[1:-1], repr(part)[1:-1], repr(data)[2:-1], quote(data, ""), quote_plus(data)}
    return forms


def _shared_length(first: str, second: str) -> int:
    return len(commonprefix([first, second]))  # noqa: RUF071 (these are not paths)


def _is_inside_word(text: str, start: int, end: int) -> bool:
    return text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()


def _gives_away(part: str, at_cut: bool, neighbour: str) -> bool:
    """Whether text that matches one end of a secret is a piece of that secret, and not a word that it shares."""
    if len(part) < _EDGE:
        return False
    if at_cut:
        return len(part) >= SHORTEST_SECRET or not part.isalpha()
    return neighbour in ("", "\n", "\r") and (len(part) >= 16 or (len(part) >= SHORTEST_SECRET and looks_random(part)))
