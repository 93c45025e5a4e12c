"""What the agent needs of a model."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol

Tool = Callable[..., object]
Message = dict[str, Any]
"""In the Chat Completions format."""


class Text(NamedTuple):
    text: str
    reasoning: bool = False


class Fragment(NamedTuple):
    """A piece of the reply's call number `slot`. Its arguments are a piece of JSON text."""

    slot: int
    id: str | None
    name: str | None
    arguments: str
    extra: dict[str, Any] | None = None
    """Fields that the server wants back with this call, such as Gemini's thought signature."""


class Extra(NamedTuple):
    """Fields that the server wants back with the whole message."""

    fields: dict[str, Any]


class Receipt(NamedTuple):
    """Why a scripted reply ended, and its `usage` in the Chat Completions format. Only the viewer reads it."""

    stop_reason: str
    usage: dict[str, Any]


Piece = Text | Fragment | Extra | Receipt


class Model(Protocol):
    def reply(self, messages: list[Message], stream: bool) -> Iterable[Piece]:
        """The next reply, piece by piece."""

    def typed(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """A call's arguments as the types that the tool takes. Raises `TypeError` where they do not fit."""
