"""Secrets whose values are known, and finding them again: whole, escaped, or cut short."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from os.path import commonprefix
from urllib.parse import quote, quote_plus, unquote

from toolwatch.core.secret_names import LONGEST_SECRET, SHORTEST_SECRET, is_distinctive
from toolwatch.core.secret_shapes import Span, looks_random

_EDGE = 4  # A secret is looked for by this many of its first and last characters, which also finds a part of it.
_LIMIT = 1_000
_CUTS = ("…", "...")
_SCHEME = re.compile(r"(?:bearer|basic|token|bot) +", re.IGNORECASE)


class KnownSecrets:
    """Holds the first thousand forms of secrets that were added with `keep`, and the latest thousand of the rest."""

    def __init__(self) -> None:
        self._edges: Counter[str] = Counter()
        self._kept: dict[str, None] = {}
        self._recent: dict[str, None] = {}
        self._openings: Counter[str] = Counter()

    def add(self, secret: str, *, keep: bool = False) -> bool:
        """Returns whether the secret is new."""
        secret, keep = secret.strip(), keep and len(self._kept) < _LIMIT
        if not _EDGE <= len(secret) <= LONGEST_SECRET or secret in self._kept or (secret in self._recent and not keep):
            return False
        for form in _forms(secret):
            if form not in self._kept and form not in self._recent:
                self._edges.update((form[:_EDGE], form[-_EDGE:]))
                self._openings.update(_openings(form))
            self._recent.pop(form, None)
            (self._kept if keep or form in self._kept else self._recent)[form] = None
        while len(self._recent) > _LIMIT:
            oldest = next(iter(self._recent))
            del self._recent[oldest]
            _discount(self._edges, [oldest[:_EDGE], oldest[-_EDGE:]])
            _discount(self._openings, _openings(oldest))
        return True

    def may_be_in(self, text: str) -> bool:
        return any(map(text.__contains__, self._edges))

    def find(self, text: str) -> Iterator[Span]:
        """Where known secrets are in `text`, and the parts of them that a cut or the end of a line has left."""
        if not self.may_be_in(text):
            return
        for secret in (*self._kept, *self._recent):
            for start in _positions(text, secret[:_EDGE]):
                if text.startswith(secret, start):
                    end = start + len(secret)
                    if len(secret) >= SHORTEST_SECRET or not _is_inside_word(text, start, end):
                        yield start, end
                    continue
                end = start + _shared_length(secret, text[start : start + len(secret)])
                if _gives_away(text[start:end], text.startswith(_CUTS, end), text[end : end + 1]):
                    yield start, end
            for last in _positions(text, secret[-_EDGE:]):
                end = last + _EDGE
                start = end - _shared_length(secret[::-1], text[max(end - len(secret), 0) : end][::-1])
                if _gives_away(text[start:end], text.endswith(_CUTS, 0, start), text[start - 1 : start]):
                    yield start, end

    def unfinished_from(self, text: str) -> int:
        """Where the end of `text` is the beginning of a known secret, or `len(text)`."""
        starts = [
            start
            for start in range(max(len(text) - _EDGE + 1, 0), len(text))
            if text[start:] in self._openings and not text[start - 1 : start].isalnum()
        ]
        if self.may_be_in(text):
            for secret in (*self._kept, *self._recent):
                possible = _positions(text, secret[:_EDGE], max(len(text) - len(secret) + 1, 0))
                starts += [start for start in possible if secret.startswith(text[start:])]
        return min(starts, default=len(text))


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


def _openings(secret: str) -> list[str]:
    return [secret[:length] for length in range(1, _EDGE)]


def _discount(counts: Counter[str], keys: list[str]) -> None:
    for key in keys:
        counts[key] -= 1
        if not counts[key]:
            del counts[key]


def _positions(text: str, part: str, start: int = 0) -> Iterator[int]:
    while (start := text.find(part, start)) >= 0:
        yield start
        start += 1


def _shared_length(first: str, second: str) -> int:
    return len(commonprefix([first, second]))  # noqa: RUF071 (these are not paths)


def _is_inside_word(text: str, start: int, end: int) -> bool:
    return text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()


def _gives_away(part: str, at_cut: bool, neighbour: str) -> bool:
    """Whether text that matches one end of a secret is a piece of that secret, and not a word that it shares."""
    if at_cut:
        return len(part) >= SHORTEST_SECRET or not part.isalpha()
    return neighbour in ("", "\n", "\r") and (len(part) >= 16 or (len(part) >= SHORTEST_SECRET and looks_random(part)))
