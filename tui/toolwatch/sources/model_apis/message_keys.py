"""Telling which messages two requests share, without reading a message again each time that it is sent.

A long conversation sends each message thousands of times, so all work for a known message is left to C loops.
"""

import marshal
from itertools import compress, count, repeat
from operator import ne, not_

from toolwatch.sources.model_apis.content import Message, UnreadMessages
from toolwatch.values.json_data import canonical_json

_MOST_KNOWN = 200_000
_EMPTY = -1  # No hash is ever -1.
_WITHOUT_REFERENCES = 2  # The version of `marshal` in which equal data gives equal bytes.


def key_of(data: object) -> int:
    """Equal for equal JSON data, within this process."""
    return hash(canonical_json(data))


class KeyedMessages:
    """A request's messages that say something, each with its key."""

    def __init__(self, unread: UnreadMessages, keys: list[int]) -> None:
        says_something = list(map(_EMPTY.__ne__, keys))
        self.keys = list(compress(keys, says_something))
        self._items, self._read = list(compress(unread.items, says_something)), unread.read

    def at(self, place: int) -> Message:
        return self._read(self._items[place])


class MessageKeys:
    """A key stands for what a message says. So it stays the same when a cache marker moves on to a later message."""

    def __init__(self) -> None:
        self._known: dict[int, int] = {}
        """By the hash of a message as it was sent."""

    def read(self, unread: UnreadMessages) -> KeyedMessages:
        if len(self._known) > _MOST_KNOWN:
            self._known.clear()
        hashes = list(map(hash, map(marshal.dumps, unread.items, repeat(_WITHOUT_REFERENCES))))
        for place in compress(count(), map(not_, map(self._known.__contains__, hashes))):
            said = unread.read(unread.items[place])
            self._known[hashes[place]] = key_of(said) if said["parts"] else _EMPTY
        return KeyedMessages(unread, list(map(self._known.__getitem__, hashes)))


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


def _shared_length(first: list[int], first_at: int, second: list[int], second_at: int) -> int:
    most = max(min(len(first) - first_at, len(second) - second_at), 0)
    ours = map(first.__getitem__, range(first_at, first_at + most))
    theirs = map(second.__getitem__, range(second_at, second_at + most))
    return next(compress(count(), map(ne, ours, theirs)), most)
