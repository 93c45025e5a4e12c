"""Telling which messages two requests share, without reading a message again each time that it is sent.

A long conversation sends each message thousands of times, so all work for a known message is left to C loops.
"""

from collections.abc import Sequence
from itertools import compress, count
from operator import not_

from msgspec import Raw

from toolwatch.sources.model_apis.content import Message, UnreadMessages
from toolwatch.values.json_data import canonical_json

_MOST_KNOWN = 200_000
_EMPTY = -1  # No hash is ever -1.


def key_of(data: object) -> int:
    """Equal for equal JSON data, within this process."""
    return hash(canonical_json(data))


class KeyedMessages:
    """A request's messages that say something, each with its key."""

    def __init__(self, unread: UnreadMessages, keys: list[int]) -> None:
        self.keys, self._items, self._read = keys, unread.items, unread.read
        if _EMPTY in keys:
            says_something = list(map(_EMPTY.__ne__, keys))
            self.keys, self._items = list(compress(keys, says_something)), list(compress(unread.items, says_something))

    def at(self, place: int) -> Message:
        return self._read(self._items[place])


class MessageKeys:
    """A key stands for what a message says. So it stays the same when a cache marker moves on to a later message."""

    def __init__(self) -> None:
        self._known: dict[int, int] = {}
        """By the hash of a message as it was sent."""
        self._latest: tuple[list[Raw], list[int]] = [], []
        """The latest request's messages and their keys. The next request usually begins with the same."""

    def read(self, unread: UnreadMessages) -> KeyedMessages:
        if len(self._known) > _MOST_KNOWN:
            self._known.clear()
        latest_items, latest_keys = self._latest
        shared = _shared_length(unread.items, 0, latest_items, 0)
        hashes = list(map(hash, map(bytes, unread.items[shared:])))
        for place in compress(count(), map(not_, map(self._known.__contains__, hashes))):
            said = unread.read(unread.items[shared + place])
            self._known[hashes[place]] = key_of(said) if said["parts"] else _EMPTY
        keys = [*latest_keys[:shared], *map(self._known.__getitem__, hashes)]
        self._latest = unread.items, keys
        return KeyedMessages(unread, keys)


def shared_stretches(keys: list[int], earlier: list[int]) -> list[tuple[int, int, int]]:
    """Each stretch of `keys` that `earlier` has too: where it begins in each, and its length."""
    stretches = []
    places: dict[int, int] = {}
    at = there = 0
    while at < len(keys):
        if not (length := _shared_length(keys, at, earlier, there)):
            places = places or dict(zip(reversed(earlier), range(len(earlier) - 1, -1, -1), strict=True))
            if keys[at] in places:
                there = places[keys[at]]
                length = _shared_length(keys, at, earlier, there)
        if length:
            stretches.append((at, there, length))
        at, there = at + (length or 1), there + (length or 1)
    return stretches


def _shared_length(first: Sequence[object], first_at: int, second: Sequence[object], second_at: int) -> int:
    """Compares slices, of a size that doubles while they match and halves when they do not."""
    most = min(len(first) - first_at, len(second) - second_at)
    length, step = 0, 1
    while step := min(step, max(most - length, 0)):
        ours, theirs = first_at + length, second_at + length
        if first[ours : ours + step] == second[theirs : theirs + step]:
            length, step = length + step, step * 2
        else:
            most, step = length + step - 1, step // 2
    return length
