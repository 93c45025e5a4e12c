"""A model's reply as it is being read. Each API has a subclass."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Literal

from toolwatch.protocol.events import payload
from toolwatch.sources.model_apis.content import Json, Part, call_part, string
from toolwatch.sources.pricing.usage import BilledUsage
from toolwatch.values.json_data import as_text

DeltaKind = Literal["text", "reasoning", "writing_call"]

# The stop reasons of all APIs, in lower case. Gateways pass one API's words on through another.
TRUNCATED = {
    *("length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"),
    *("incomplete", "continuation", "requires_continuation", "budget_exceeded", "server_timeout"),
}
_FAILURES = {
    "refusal": "the model refused",
    "error": "the model stopped with an error",
    "failed": "the response failed",
    "abort": "the server aborted the reply",
    "network_error": "the provider had a network error",
    "schema_enforcement_failed": "the reply did not fit its schema (schema_enforcement_failed)",
    "insufficient_system_resource": "the provider ran out of resources (insufficient_system_resource)",
    "malformed_model_output": "the model's output was malformed",
    **dict.fromkeys(("malformed_tool_use", "malformed_function_call"), "the model wrote a malformed tool call"),
    **dict.fromkeys(
        ("content_filter", "content_filtered", "guardrail_intervened", "sensitive", "safety"),
        "stopped by the provider's content filter",
    ),
}


@dataclass
class ParsedCall:
    id: str
    name: str
    arguments: object = None
    fragments: list[str] = field(default_factory=list)
    """The pieces of the arguments' JSON text, where they are streamed."""

    @property
    def has_arguments(self) -> bool:
        return bool(self.arguments) or any(self.fragments)

    def as_part(self) -> Part:
        return call_part(self.id, self.name, "".join(self.fragments) or self.arguments)


class ParsedReply(ABC):
    def __init__(self) -> None:
        self.id: str | None = None
        self.model: str | None = None
        self.usage = BilledUsage()
        self.calls: list[ParsedCall] = []
        self.error: str | None = None
        self.stop_reason: str | None = None
        """In the provider's word."""
        self.truncated = False
        self.finished = False
        """The model has said that it is done. Token counts may still follow."""
        self.over = False
        """The API's last event has come."""
        self.stored_as: list[str] = []
        """The ids by which a later request can continue this reply without repeating it."""
        self.has_spoken = False
        self._text: list[str] = []
        self._deltas: list[tuple[DeltaKind, list[str]]] = []

    @property
    def begun(self) -> bool:
        """Whether anything has come that is known as a reply of this API."""
        return self.has_spoken or self.finished or bool(self.model or self.id)

    @property
    def text(self) -> str:
        return "".join(self._text)

    @abstractmethod
    def read(self, data: Json) -> None:
        """Take one event of a stream, or a whole reply."""

    def take_deltas(self) -> list[tuple[DeltaKind, str]]:
        """What was said since the last time, with neighbouring pieces of one kind joined."""
        deltas, self._deltas = self._deltas, []
        return [(kind, "".join(pieces)) for kind, pieces in deltas]

    def say(self, kind: DeltaKind, text: object) -> None:
        if not text or not isinstance(text, str):
            return
        self.has_spoken = True
        if kind == "text":
            self._text.append(text)
        if kind != "writing_call" and self._deltas and self._deltas[-1][0] == kind:
            self._deltas[-1][1].append(text)
        else:
            self._deltas.append((kind, [text]))

    def say_the_rest(self, whole_text: str) -> None:
        """Take the finished text, of which a stream may have given all, the beginning or nothing."""
        if whole_text.startswith(said := self.text):
            self.say("text", whole_text[len(said) :])

    def stop(self, reason: object, explanation: object = None) -> None:
        """The model has stopped. `explanation` is the provider's, and counts only if the reason is a failure."""
        self.finished = True
        self.stop_reason = string(reason) or self.stop_reason
        word = string(reason).lower()
        self.truncated |= word in TRUNCATED
        if word in _FAILURES:
            self.fail(word, explanation)

    def fail(self, reason: str, explanation: object) -> None:
        self.error = ": ".join(filter(None, (_FAILURES[reason], string(explanation))))

    def begin_call(self, id: object, name: object, arguments: object = None) -> ParsedCall:
        call = ParsedCall(string(id), string(name), arguments)
        self.calls.append(call)
        self.say("writing_call", call.name)
        return call


def error_message(data: Json) -> str:
    """The provider's own words in an error's JSON, wherever that provider puts them."""
    error = data.get("error") or data.get("detail") or data
    if not isinstance(error, dict):
        return string(data.get("message")) or as_text(error)
    said = string(error.get("message")) or as_text(error)
    # A gateway such as OpenRouter says only that a provider failed, and gives that provider's words here.
    upstream = string(payload(error.get("metadata")).get("raw"))
    return f"{said}: {upstream}" if upstream else said
