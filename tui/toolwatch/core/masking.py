"""The one place where secrets are masked: every event passes here before any view or file sees it."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from toolwatch.core import secret_shapes
from toolwatch.core.events import PROGRESS, StreamEvent, StreamEventType, payload
from toolwatch.core.scrubbing import Scrubber, with_masks
from toolwatch.core.secret_names import LONGEST_SECRET, is_common, is_distinctive, is_secret
from toolwatch.core.text import uncoloured

_CONTEXT_CHARS = 48  # Enough for a secret's name, which may have come in an earlier delta than its value.
_IDS = frozenset({"id", "parent_id", "request_id", "previous_id", "call_id", "tool_call_id", "approval_id"})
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


class _Reply(NamedTuple):
    """The unmasked end of a reply that is being streamed."""

    sent: str
    held: str
    last_delta: StreamEvent


Place = tuple[dict[tuple[object, ...], _Reply], dict[object, str]]


class Masker:
    """One for a run. Any thread may call it, and it never changes an event that it is given."""

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        self._lock = threading.RLock()
        self._scrubber = Scrubber()
        self._replies: dict[tuple[object, ...], _Reply] = {}
        self._open_output: dict[object, str] = {}
        """By call: the beginning of a secret that its next piece of output may continue."""
        self.learn_environment(environment or {})

    def learn(self, secret: str) -> None:
        """Mask this value wherever it turns up from now on."""
        if not is_common(secret):
            with self._lock:
                self._scrubber.learn(secret, keep=True)

    def learn_environment(self, variables: Mapping[str, str]) -> None:
        """Learn the values of the variables that have a secret's name, and passwords in URLs."""
        with self._lock:
            for name, value in variables.items():
                if is_secret(name) and is_distinctive(value):
                    self._scrubber.learn(value, keep=True)
                else:
                    self._scrubber.text(value)

    def mask(self, event: StreamEvent) -> list[StreamEvent]:
        """The events to pass on in place of `event`: nearly always one.

        Where a delta ends in what may be the beginning of a secret, that end is held back. It comes with the next
        delta, or as a delta of its own before the event that ends the reply.
        """
        with self._lock:
            if event.type in _DELTAS and event.content:
                return self._mask_delta(event)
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
            return self._scrubber.text(text)

    def mask_command(self, words: Sequence[str]) -> list[str]:
        """The words of a command line with its secrets masked, here and wherever they turn up from now on."""
        with self._lock:
            return list(self._scrubber.data(list(words)))

    def cover(self, screen: str) -> str:
        """Plain text with a `*` for each character of a secret, so that the rest stays in its place on a screen."""
        letters = list(screen)
        with self._lock:
            for start, end in self._scrubber.find(screen, learn=False):
                letters[start:end] = (letter if letter == "\n" else "*" for letter in screen[start:end])
        return "".join(letters)

    def place(self) -> Place:
        """What it remembers of texts that are under way, for a reader that goes back in a file."""
        with self._lock:
            return self._replies.copy(), self._open_output.copy()

    def go_to(self, place: Place) -> None:
        """The secrets that it has learned since stay known."""
        with self._lock:
            self._replies, self._open_output = place[0].copy(), place[1].copy()

    def _mask_whole(self, event: StreamEvent) -> StreamEvent:
        content = event.content
        if content and event.type in _OUTPUT:
            content = self._mask_output(event, content)
        elif self._open_output and event.type in _CALL_ENDS:
            self._open_output.pop(payload(event.tool_call).get("id"), None)
        learned = self._scrubber.learned
        masked = self._mask_fields(event, content)
        if self._scrubber.learned != learned:  # A later field named a secret that an earlier one may repeat.
            masked = self._mask_fields(event, content and self._scrubber.text(content))
        return masked

    def _mask_fields(self, event: StreamEvent, content: str | None) -> StreamEvent:
        """The `content` of output and deltas comes already masked, since that depends on earlier text."""
        scrubber = self._scrubber
        if content and event.type not in _OUTPUT:
            content = scrubber.text(content)
        call = event.tool_call and scrubber.mapping(event.tool_call, _IDS)
        metadata = event.metadata and scrubber.mapping(event.metadata, _IDS)
        error = event.error and scrubber.text(event.error)
        agent = event.agent_id and scrubber.text(event.agent_id)
        if (
            content is event.content
            and call is event.tool_call
            and metadata is event.metadata
            and error is event.error
            and agent is event.agent_id
        ):
            return event
        return replace(event, content=content, tool_call=call, metadata=metadata, error=error, agent_id=agent)

    def _mask_output(self, event: StreamEvent, piece: str) -> str:
        """Output is never held back, since a line may be a call's last for a long time."""
        scrubber = self._scrubber
        if not self._open_output and not scrubber.may_have_secret(piece):
            return piece
        call = payload(event.tool_call).get("id")
        before = self._open_output.pop(call, "")
        text = before + uncoloured(piece)
        spans = scrubber.find(text)
        if secret_shapes.ends_inside_private_key(text):
            self._open_output[call] = secret_shapes.PEM_BEGIN + "\n"
        elif text.endswith("\r"):  # A line that is still being written. Its next version repeats it.
            start = scrubber.known.unfinished_from(text[:-1])
            if len(text[start:-1]) >= 4 and payload(event.metadata).get("printed"):
                spans.append((start, len(text) - 1))
        else:
            start = scrubber.known.unfinished_from(text)
            # `emit_tool_progress` sends whole lines with no line break, so a complete key ends with its piece.
            if not any(end == len(text) for _, end in spans) or payload(event.metadata).get("stream"):
                start = min(start, secret_shapes.unfinished_from(text))
            if 0 < len(text) - start <= LONGEST_SECRET:
                self._open_output[call] = text[start:]
        return with_masks(text, spans, len(before)) if spans else piece

    def _mask_delta(self, event: StreamEvent) -> list[StreamEvent]:
        metadata, scrubber = payload(event.metadata), self._scrubber
        key = (metadata.get("request_id"), event.agent_id, metadata.get("parent_id"))
        released = []
        if key in self._replies and self._replies[key].last_delta.is_reasoning != event.is_reasoning:
            released = self._release([key])
        sent, held, _ = self._replies.get(key) or ("", "", event)
        text = f"{sent}{held}{event.content}"
        end, spans = scrubber.known.unfinished_from(text), []
        if scrubber.may_have_secret(text):
            end, spans = min(end, secret_shapes.unfinished_from(text)), scrubber.find(text, learn=False)
        for low, high in sorted(spans, reverse=True):
            if low < end < high:
                end = low
        end = len(text) if len(text) - end > LONGEST_SECRET else max(end, len(sent))
        self._replies[key] = _Reply(text[max(end - _CONTEXT_CHARS, 0) : end], text[end:], event)
        content = with_masks(text, spans, len(sent), end) if spans else text[len(sent) : end]
        if content == event.content:
            return [*released, self._mask_fields(event, event.content)]
        return [*released, self._mask_fields(event, content)] if content else released

    def _replies_ended_by(self, event: StreamEvent) -> list[tuple[object, ...]]:
        if event.type in _REQUEST_TEXT_ENDS:
            request = payload(event.metadata).get("request_id")
            return [key for key in self._replies if key[0] == request]
        if event.type in _TEXT_ENDS:
            return [key for key in self._replies if key[0] is None and event.agent_id in (None, key[1])]
        return list(self._replies) if event.type is StreamEventType.RUN_END else []

    def _release(self, keys: list[tuple[object, ...]]) -> list[StreamEvent]:
        released = []
        for key in keys:
            sent, held, delta = self._replies.pop(key)
            if held:
                content = with_masks(sent + held, self._scrubber.find(sent + held), len(sent))
                released.append(self._mask_fields(delta, content))
        return released


def without_secrets(event: StreamEvent) -> StreamEvent:
    """An event with the secrets masked that it gives away by itself, for code that keeps no state."""
    return Masker().mask_whole(event)
