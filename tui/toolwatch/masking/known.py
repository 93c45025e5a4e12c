"""Secrets whose values are known, and finding them again: whole, escaped, or cut short."""

import json
import re
from base64 import b64encode
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from itertools import compress, count
from os.path import commonprefix
from urllib.parse import quote, quote_plus, unquote

from toolwatch.values.credentials import LONGEST_SECRET, SHORTEST_SECRET, Span, is_distinctive, looks_generated

_BLOCK = 4  # Text is looked up in blocks of this many characters. No shorter part of a secret is looked for.
_SHORT_OF_AN_EDGE, _SHORT_OF_A_BLOCK = range(SHORTEST_SECRET - 1, 0, -1), range(_BLOCK - 1, 0, -1)
_CUTS = ("…", "...")
_CUT = re.compile(r"…|\.\.\.+")
_SCHEME = re.compile(r"(?:bearer|basic|token|bot) +", re.IGNORECASE)


class KnownSecrets:
    """No secret is ever forgotten, and a search takes no longer for knowing many.

    A secret is looked for by its edges: its first and its last eight characters. Wherever an edge lies in a text, it
    covers one of the text's blocks whole, so only the surroundings of the blocks that some edge holds are compared.
    """

    def __init__(self) -> None:
        self.count = 0
        """Grows with each new secret: what was masked before then may hold that secret."""
        self._forwards, self._backwards = _SortedTexts(), _SortedTexts()
        self._edges: set[str] = set()
        self._beginnings: set[str] = set()
        """Those shorter than an edge."""
        self._last_blocks: set[str] = set()
        """The last four characters of each of `_beginnings`."""
        self._blocks: set[int] = set()
        self._in_an_edge = bytearray(256)
        """1 for each character of an edge. Most lines have no run of those that is as long as `_shortest_edge`."""
        self._shortest_edge = b"\1" * SHORTEST_SECRET
        self._shifts = range(1)
        """A secret shorter than an edge may cover no block, unless the text is also divided at the other places."""

    def add(self, secret: str, *, also_encoded: bool = False) -> None:
        secret = secret.strip()
        if len(secret) > LONGEST_SECRET:  # No comparison should be longer, so it is known as parts that overlap.
            for end in (*range(LONGEST_SECRET, len(secret), LONGEST_SECRET), len(secret)):
                self.add(secret[end - LONGEST_SECRET : end])
        elif len(secret) >= _BLOCK and (also_encoded or secret not in self._forwards):
            for form in _forms(secret) | (_encodings(secret) if also_encoded else set()):
                if form not in self._forwards:
                    self._add_form(form)

    def find(self, text: str, more_follows: bool = False) -> tuple[list[Span], int]:
        """Where known secrets are in `text`, and the parts of them that a cut or the end of a line has left.

        Also returns where the end of `text` is the beginning of a secret, if `more_follows`, or else `len(text)`.
        """
        starts: list[int] = []
        letters = text.encode("ascii", "replace")
        may_hold_edge = letters.translate(self._in_an_edge).find(self._shortest_edge) >= 0
        for shift in self._shifts if may_hold_edge else ():
            blocks = _blocks_of(letters[shift:])
            if not self._blocks.isdisjoint(blocks):
                starts += self._edges_near(compress(count(shift, _BLOCK), map(self._blocks.__contains__, blocks)), text)
        unfinished = self._unfinished_from(starts, text) if more_follows else len(text)
        if not starts and "…" not in text and ("." not in text or "..." not in text):
            return [], unfinished
        ends = [start + SHORTEST_SECRET for start in starts if start + SHORTEST_SECRET <= len(text)]
        for cut in _CUT.finditer(text):
            for length in range(_BLOCK, SHORTEST_SECRET):  # Less than an edge may be left.
                start, end = cut.start() - length, cut.end() + length
                if start >= 0 and text[start : cut.start()] in self._beginnings:
                    starts.append(start)
                if end <= len(text) and self._backwards.has_longer(text[cut.end() : end][::-1]):
                    ends.append(end)
        return [*self._beginning_at(starts, text), *self._ending_at(ends, text)], unfinished

    def _add_form(self, form: str) -> None:
        self.count += 1
        self._forwards.add(form)
        self._backwards.add(form[::-1])
        for length in range(1, min(len(form), SHORTEST_SECRET)):
            self._beginnings.add(form[:length])
            self._last_blocks.add(form[:length][-_BLOCK:])
        for edge in (form[:SHORTEST_SECRET], form[-SHORTEST_SECRET:]):
            self._edges.add(edge)
            self._shortest_edge = self._shortest_edge[: len(edge)]
            letters = edge.encode("ascii", "replace")
            for character in letters:
                self._in_an_edge[character] = 1
            for shift in range(_BLOCK):
                self._blocks.update(_blocks_of(letters[shift:]))
        if len(form) < SHORTEST_SECRET:
            self._edges.add(form[:_BLOCK])
            self._shifts = range(_BLOCK)

    def _edges_near(self, blocks: Iterator[int], text: str) -> Iterator[int]:
        edges = self._edges
        for block in blocks:
            for start in range(max(block - _BLOCK + 1, 0), block + 1):
                if text[start : start + SHORTEST_SECRET] in edges or text[start : start + _BLOCK] in edges:
                    yield start

    def _unfinished_from(self, edges: list[int], text: str) -> int:
        for start in sorted(edges) if edges else ():
            if len(text) - start < self._forwards.longest and self._forwards.has_longer(text[start:]):
                return start
        for length in _SHORT_OF_AN_EDGE if text[-_BLOCK:] in self._last_blocks else _SHORT_OF_A_BLOCK:
            # Fewer characters than a block count only at the start of a word.
            if text[-length:] in self._beginnings and (length >= _BLOCK or not text[-length - 1 : -length].isalnum()):
                return max(len(text) - length, 0)
        return len(text)

    def _beginning_at(self, starts: list[int], text: str) -> Iterator[Span]:
        for start in starts:
            whole, part = self._forwards.match(text[start : start + self._forwards.longest])
            if whole >= SHORTEST_SECRET or (whole and not _is_inside_word(text, start, start + whole)):
                yield start, start + whole
            end = start + part
            if _gives_away(text[start:end], text.startswith(_CUTS, end), text[end : end + 1]):
                yield start, end

    def _ending_at(self, ends: list[int], text: str) -> Iterator[Span]:
        for end in ends:
            _, part = self._backwards.match(text[max(end - self._backwards.longest, 0) : end][::-1])
            start = end - part
            if _gives_away(text[start:end], text.endswith(_CUTS, 0, start), text[start - 1 : start]):
                yield start, end


class _SortedTexts:
    """Sorted, so that a thousand keys with the same prefix cost no more to compare with than one."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self.longest = 0

    def __contains__(self, text: str) -> bool:
        place = bisect_left(self._texts, text)
        return self._texts[place : place + 1] == [text]

    def add(self, text: str) -> None:
        insort(self._texts, text)
        self.longest = max(self.longest, len(text))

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


def _blocks_of(letters: bytes) -> memoryview:
    """Each four characters as one number, so that a set can be asked for all of them with no loop in Python."""
    return memoryview(letters[: len(letters) // _BLOCK * _BLOCK]).cast("I")


def _forms(secret: str) -> set[str]:
    """The ways in which a program may write a secret, or the part of it that matters."""
    parts = {unquote(secret)}
    if scheme := _SCHEME.match(secret):
        parts.add(secret[scheme.end() :])
    if "\n" in secret:
        parts.update(line for line in map(str.strip, secret.splitlines()) if " " not in line or looks_generated(line))
    if "=" in secret.rstrip("="):  # The values in a cookie
        parts.update(filter(looks_generated, (pair.partition("=")[2] for pair in secret.split(";"))))
    forms = set()
    for part in {secret, *(part for part in parts if is_distinctive(part) and not part.startswith("-----"))}:
        data = part.encode(errors="replace")
        forms |= {part, json.dumps(part)[1:-1], repr(part)[1:-1], repr(data)[2:-1], quote(data, ""), quote_plus(data)}
    return forms


def _encodings(secret: str) -> set[str]:
    """Hexadecimal and base64. After other text, as in a Basic header, base64 has three more forms."""
    data = secret.encode(errors="replace")
    if len(data) < SHORTEST_SECRET:
        return set()
    shifted = (b64encode(bytes(n) + data)[(n * 4 + 2) // 3 : (n + len(data)) * 4 // 3] for n in range(3))
    return {data.hex(), *(form.decode() for form in (b64encode(data), *shifted))}


def _shared_length(first: str, second: str) -> int:
    return len(commonprefix([first, second]))  # noqa: RUF071 (these are not paths)


def _is_inside_word(text: str, start: int, end: int) -> bool:
    return text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()


def _gives_away(part: str, at_cut: bool, neighbour: str) -> bool:
    """Whether text that matches one end of a secret is a piece of that secret, and not a word that it shares."""
    if len(part) < _BLOCK:
        return False
    if at_cut:
        return len(part) >= SHORTEST_SECRET or not part.isalpha()
    return neighbour in ("", "\n", "\r") and (
        len(part) >= 16 or (len(part) >= SHORTEST_SECRET and looks_generated(part))
    )
