"""The one place where secrets are masked: every event passes here before any view or file sees it."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from toolwatch.masking.data import DataMasker
from toolwatch.masking.known import KnownSecrets
from toolwatch.masking.names import is_secret
from toolwatch.masking.pieces import OutputTail, ReplyTail, mask_delta, mask_held, mask_output
from toolwatch.masking.search import search
from toolwatch.protocol.events import PROGRESS, StreamEvent, StreamEventType, call_of, metadata_of
from toolwatch.protocol.payloads import AgentTextMetadata, RequestMetadata
from toolwatch.values.credentials import Span, is_common, is_distinctive

_IDS = frozenset(
    {"id", "parent_id", "request_id", "response_id", "previous_id", "call_id", "tool_call_id", "approval_id"}
)
_OUTPUT = frozenset({PROGRESS, StreamEventType.CONSOLE_OUTPUT})
_DELTAS = frozenset({StreamEventType.MODEL_DELTA, StreamEventType.DELTA_TEXT})
_CALL_ENDS = frozenset({StreamEventType.TOOL_CALL_RESULT, StreamEventType.TOOL_CALL_END, StreamEventType.ERROR})
_REQUEST_TEXT_ENDS = frozenset({StreamEventType.MODEL_REQUEST_END, StreamEventType.MODEL_DELTA})
_TEXT_ENDS = _CALL_ENDS | {
    StreamEventType.STREAM_END,
    StreamEventType.TOOL_CALL_START,
    StreamEventType.DELTA_TOOL_CALL,
    StreamEventType.APPROVAL_REQUEST,
    StreamEventType.USER_MESSAGE,
}

_Replies = dict[tuple[object, ...], tuple[ReplyTail, StreamEvent]]
"""The end of each reply that is being streamed, with its latest delta."""
Place = tuple[_Replies, dict[object, OutputTail]]


class Masker:
    """One for a run. Any thread may call it, and it never changes an event that it is given."""

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        self._lock = threading.RLock()
        self._known = KnownSecrets()
        self._data = DataMasker(self._known)
        self._variables: dict[str, str] = {}
        self._replies: _Replies = {}
        self._outputs: dict[object, OutputTail] = {}
        self.learn_environment(environment or {})

    def learn(self, secret: str) -> None:
        """Mask this value wherever it turns up from now on."""
        if not is_common(secret):
            with self._lock:
                self._known.add(secret, also_encoded=True)

    def learn_environment(self, variables: Mapping[str, str]) -> None:
        """Learn the values of the variables that have a secret's name, and the secrets inside other values."""
        with self._lock:
            for name, value in variables.items():
                spans, _ = search(value, self._known)
                if (is_secret(name, value) and is_distinctive(value)) or (0, len(value)) in spans:
                    self._known.add(value, also_encoded=True)
                    self._variables.setdefault(value, name)

    def variable_holding(self, secret: str) -> str | None:
        """The name of the first variable of the environment whose whole value was this secret."""
        return self._variables.get(secret)

    def mask(self, event: StreamEvent) -> list[StreamEvent]:
        """The events to pass on in place of `event`: nearly always one.

        Where a delta ends in what may be the beginning of a secret, that end is held back. It comes with the next
        delta, or as a delta of its own before the event that ends the reply.
        """
        with self._lock:
            if event.type in _DELTAS and event.content:
                return self._mask_delta(event, event.content)
            if self._replies and event.type not in _OUTPUT:
                return [*self._release(self._replies_ended_by(event)), self._mask_whole(event)]
            return [self._mask_whole(event)]

    def mask_whole(self, event: StreamEvent) -> StreamEvent:
        """`mask` for a caller that needs one event for one. It can miss a secret that is split between deltas."""
        with self._lock:
            return self._mask_whole(event)

    def mask_text(self, text: str) -> str:
        """For text that is part of no event, such as a title in the list of runs."""
        with self._lock:
            return self._data.text(text)

    def mask_data(self, data: Any) -> Any:
        """For JSON data that is part of no event."""
        with self._lock:
            return self._data.data(data)

    def find(self, text: str, known_only: bool = False) -> list[Span]:
        """Where a text has secrets, in no order. Nothing is learned from it."""
        with self._lock:
            return (self._known.find(text) if known_only else search(text, self._known, learn=False))[0]

    def mask_command(self, words: Sequence[str]) -> list[str]:
        """The words of a command line with its secrets masked, here and wherever they turn up from now on."""
        with self._lock:
            return list(self._data.data(list(words)))

    def cover(self, screen: str, known_only: bool = False) -> str:
        """Plain text with a `*` for each character of a secret, so that the rest stays in its place on a screen."""
        letters = list(screen)
        for start, end in self.find(screen, known_only):
            letters[start:end] = (letter if letter == "\n" else "*" for letter in screen[start:end])
        return "".join(letters)

    @property
    def remembers(self) -> bool:
        """Whether what it has seen may change how it masks a later event."""
        return bool(self._known.count or self._outputs or self._replies)

    def place(self) -> Place:
        """What it remembers of texts that are under way, for a reader that goes back in a file."""
        with self._lock:
            return self._replies.copy(), self._outputs.copy()

    def go_to(self, place: Place) -> None:
        """The secrets that it has learned since stay known."""
        with self._lock:
            self._replies, self._outputs = place[0].copy(), place[1].copy()

    def _mask_whole(self, event: StreamEvent) -> StreamEvent:
        content = event.content
        if content and event.type in _OUTPUT:
            call = call_of(event).get("id")
            content, tail = mask_output(content, self._outputs.pop(call, None), self._known, event)
            if tail:
                self._outputs[call] = tail
        elif content:
            content = self._data.text(content)
        if self._outputs and event.type in _CALL_ENDS:
            self._outputs.pop(call_of(event).get("id"), None)
        count = self._known.count
        masked = self._with_masked_fields(event, content)
        if self._known.count != count:  # A later field named a secret that an earlier one may repeat.
            masked = self._with_masked_fields(event, content and self._data.text(content))
        return masked

    def _with_masked_fields(self, event: StreamEvent, content: str | None) -> StreamEvent:
        """`content` comes masked already, since that may depend on earlier pieces."""
        data = self._data
        call = event.tool_call and data.mapping(event.tool_call, _IDS)
        metadata = event.metadata and data.mapping(event.metadata, _IDS)
        error = event.error and data.text(event.error)
        agent = event.agent_id and data.text(event.agent_id)
        if (
            content == event.content
            and call is event.tool_call
            and metadata is event.metadata
            and error is event.error
            and agent is event.agent_id
        ):
            return event
        return replace(event, content=content, tool_call=call, metadata=metadata, error=error, agent_id=agent)

    def _mask_delta(self, event: StreamEvent, delta: str) -> list[StreamEvent]:
        request = metadata_of(event, RequestMetadata).get("request_id")
        key = (request, event.agent_id, metadata_of(event, AgentTextMetadata).get("parent_id"))
        released = []
        if key in self._replies and self._replies[key][1].is_reasoning != event.is_reasoning:
            released = self._release([key])
        content, tail = mask_delta(delta, self._replies[key][0] if key in self._replies else ReplyTail(), self._known)
        self._replies[key] = tail, event
        return [*released, self._with_masked_fields(event, content)] if content else released

    def _replies_ended_by(self, event: StreamEvent) -> list[tuple[object, ...]]:
        if event.type in _REQUEST_TEXT_ENDS:
            request = metadata_of(event, RequestMetadata).get("request_id")
            return [key for key in self._replies if key[0] == request]
        if event.type in _TEXT_ENDS:
            return [key for key in self._replies if key[0] is None and event.agent_id in (None, key[1])]
        return list(self._replies) if event.type is StreamEventType.RUN_END else []

    def _release(self, keys: list[tuple[object, ...]]) -> list[StreamEvent]:
        ended = [self._replies.pop(key) for key in keys]
        return [self._with_masked_fields(delta, mask_held(tail, self._known)) for tail, delta in ended if tail.held]


def each_without_secrets(events: Iterable[StreamEvent]) -> Iterator[StreamEvent]:
    """Each event with the secrets masked that it gives away by itself. No event changes how a later one is masked."""
    masker = Masker()
    for event in events:
        yield masker.mask_whole(event)
        if masker.remembers:
            masker = Masker()
