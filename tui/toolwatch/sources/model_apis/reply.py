"""A model's reply as it is being read. Each API has a subclass."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Literal

from toolwatch.core.events import payload
from toolwatch.core.values import as_text
from toolwatch.sources.model_apis.content import Json, Part, call_part, string
from toolwatch.sources.model_apis.prices import Usage

DeltaKind = Literal["text", "reasoning", "writing_call"]


@dataclass
class AskedCall:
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


class Reply(ABC):
    def __init__(self) -> None:
        self.model: str | None = None
        self.usage = Usage()
        self.calls: list[AskedCall] = []
        self.error: str | None = None
        self.finished = False
        """The model has said that it is done. Token counts may still follow."""
        self.over = False
        """The API's last event has come."""
        self.stored_as: list[str] = []
        """The ids by which a later request can continue this reply without repeating it."""
        self.stored_text = ""
        self._has_spoken = False
        self._deltas: list[tuple[DeltaKind, list[str]]] = []

    @property
    def begun(self) -> bool:
        """Whether anything has come that is known as a reply of this API."""
        return self._has_spoken or self.model is not None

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
        self._has_spoken = True
        if kind != "writing_call" and self._deltas and self._deltas[-1][0] == kind:
            self._deltas[-1][1].append(text)
        else:
            self._deltas.append((kind, [text]))

    def begin_call(self, id: object, name: object, arguments: object = None) -> AskedCall:
        call = AskedCall(string(id), string(name), arguments)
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
