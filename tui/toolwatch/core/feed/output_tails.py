"""Keeping only the end of each call's output, where there is no room for all of it."""

from collections import Counter, deque

from toolwatch.core.feed.compositor import correlation_id
from toolwatch.protocol.events import PROGRESS, StreamEvent, StreamEventType, call_of, metadata_of
from toolwatch.protocol.payloads import OutputMetadata, ShedMetadata, ToolCallFields

_CALL_TAIL = 50
_CONSOLE_TAIL = 2_000
_TAIL_CHARS = 2**20
_OUTPUT = (PROGRESS, StreamEventType.CONSOLE_OUTPUT)


class OutputTails:
    """Holds output back. What falls out of a tail is counted, and its last fraction is kept."""

    def __init__(self) -> None:
        self._tails: dict[str | None, deque[StreamEvent]] = {}
        self._chars: Counter[str | None] = Counter()
        self._shed: Counter[str | None] = Counter()
        self._shed_fractions: dict[str | None, StreamEvent] = {}

    def add(self, event: StreamEvent, most_events: int = _CALL_TAIL) -> list[StreamEvent]:
        """The events to pass on now. Any event but output follows the last `most_events` of its call's output."""
        key = correlation_id(event)
        if event.type in _OUTPUT:
            self._tails.setdefault(key, deque()).append(event)
            self._chars[key] += len(event.content or "")
            self._shorten(key, _CONSOLE_TAIL if key is None else _CALL_TAIL)
            return []
        if event.type is StreamEventType.RUN_END:
            return [*self.release_all(), event]
        if key is None or key not in self._tails:
            return [event]
        self._shorten(key, most_events)
        return [*self._release(key), event]

    def release_all(self) -> list[StreamEvent]:
        return [event for key in list(self._tails) for event in self._release(key)]

    def _shorten(self, key: str | None, most_events: int) -> None:
        tail = self._tails[key]
        while len(tail) > most_events or (len(tail) > 1 and self._chars[key] > _TAIL_CHARS):
            oldest = tail.popleft()
            if oldest.content:
                self._chars[key] -= len(oldest.content)
                self._shed[key] += oldest.content.removesuffix("\n").count("\n") + 1
            if metadata_of(oldest, OutputMetadata).get("progress") is not None:
                self._shed_fractions[key] = oldest

    def _release(self, key: str | None) -> list[StreamEvent]:
        released = []
        if last := self._shed_fractions.pop(key, None):
            call = None if last.tool_call is None else call_of(last)
            released.append(StreamEvent(PROGRESS, last.timestamp, None, call, metadata_of(last, OutputMetadata)))
        if count := self._shed.pop(key, 0):
            released.append(
                StreamEvent(StreamEventType.OUTPUT_SHED, None, None, ToolCallFields(id=key), ShedMetadata(count=count))
            )
        del self._chars[key]
        return [*released, *self._tails.pop(key)]
