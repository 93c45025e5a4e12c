"""What a model is sent, in the one form that the events use, and the functions that the parsers build it with.

A parser never trusts a field's type: servers that are "compatible" with an API differ in every detail.
"""

import json
import mimetypes
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple, TypeVar, cast

from msgspec import Raw

from toolwatch.sources.model_apis.request_body import UnparsedList, parse_json
from toolwatch.values.json_data import as_text, portable

Json = dict[str, Any]
Part = dict[str, Any]
Message = dict[str, Any]
"""`role` and `parts`."""

_Fields = TypeVar("_Fields", bound=Mapping[str, object])

_UNKNOWN_PART_CHARS = 500


class UnreadMessages(NamedTuple):
    """A request's messages as its API writes them. Most were sent before, so each is read only when it is needed."""

    items: list[Raw]
    """The JSON text of each."""
    to_message: Callable[[Json], Message]

    def read(self, item: Raw) -> Message:
        """An item that is no object says nothing."""
        return self.to_message(data) if isinstance(data := parse_json(item), dict) else message("system", [])


def unread_messages(given: object, to_message: Callable[[Json], Message]) -> UnreadMessages:
    """`given` is a list of messages, parsed or not, or a single one."""
    if isinstance(given, UnparsedList):
        return UnreadMessages(given, to_message)
    items = [given] if isinstance(given, dict) else objects(given)
    return UnreadMessages([Raw(json.dumps(item)) for item in items], to_message)


@dataclass
class Prompt:
    """A request's body."""

    model: str | None
    stream: bool
    system: str
    messages: UnreadMessages
    tools: list[Json]
    forced_call: bool = False
    """The model must call one named tool, which is how programs ask for structured output."""
    continues: str | None = None
    """The id of a reply or a conversation that the provider has stored. `messages` then holds only what is new."""


def objects(value: object) -> list[Json]:
    """The JSON objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**53 else None


def known(**fields: object) -> Json:
    """The fields that have a value. In an event, an absent key means unknown."""
    return {name: value for name, value in fields.items() if value is not None}


def without_unknown(fields: _Fields) -> _Fields:
    """As `known`, for an event's typed metadata."""
    return cast(_Fields, known(**fields))


def message(role: object, parts: list[Part]) -> Message:
    """Results are the `tool` role's, also where an API files them under the user."""
    if parts and role != "assistant" and any(part["type"] == "tool_result" for part in parts):
        has_text = any(part["type"] == "text" for part in parts)
        return {"role": "user" if has_text else "tool", "parts": parts}
    if role in ("system", "developer"):
        return {"role": "system", "parts": parts}
    return {"role": "assistant" if role in ("assistant", "model") else "user", "parts": parts}


def split_system(messages: UnreadMessages, system: str = "") -> tuple[str, UnreadMessages]:
    """The system prompt, which includes the system messages at the start, and the other messages."""
    leading = list(takewhile(lambda item: item["role"] == "system", map(messages.read, messages.items)))
    texts = [system, *(text_of(item["parts"]) for item in leading)]
    return "\n\n".join(filter(None, texts)), messages._replace(items=messages.items[len(leading) :])


def as_user_message(texts: object) -> UnreadMessages:
    """For the APIs that take a text or a list of texts, and no messages."""
    return unread_messages({"texts": texts}, lambda item: message("user", joined_text(item["texts"])))


def text_parts(text: object, kind: str = "text") -> list[Part]:
    return [{"type": kind, "text": text}] if text and isinstance(text, str) else []


def joined_text(texts: object) -> list[Part]:
    """One part for a text or a list of texts. Lists of token numbers, which some APIs also take, give none."""
    return text_parts("\n\n".join(filter(None, map(string, texts))) if isinstance(texts, list) else texts)


def text_of(parts: list[Part]) -> str:
    return "\n".join(part["text"] for part in parts if part["type"] == "text")


def call_part(id: object, name: object, arguments: object) -> Part:
    return known(type="tool_call", id=string(id) or None, name=string(name), arguments=arguments or {})


def result_part(id: object, name: object, result: object, is_error: bool = False) -> Part:
    identity = known(id=string(id) or None, name=string(name) or None, is_error=is_error or None)
    return {"type": "tool_result", **identity, "result": result}


def result_parts(id: object, name: object, content: list[Part], is_error: bool = False) -> list[Part]:
    """A result that is made of text and files. The files follow it as parts of their own."""
    return [result_part(id, name, text_of(content), is_error), *(part for part in content if part["type"] == "file")]


def file_part(source: object, media_type: object = None, *, default: str = "file") -> Part:
    """A file's type and size, and never its content. `source` is base64, a data URL or a link."""
    data, declared = string(source), string(media_type)
    if data.startswith("data:"):
        header, _, data = data.partition(",")
        declared = header.removeprefix("data:").partition(";")[0] or declared
    elif "://" in data[:20]:
        declared = declared or mimetypes.guess_type(data.partition("?")[0])[0] or ""
        data = ""
    size = (len(data) - data[-2:].count("=")) * 3 // 4 if data else None
    return known(type="file", media_type=declared or default, size=size)


def unknown_part(block: Json) -> Part:
    """A short rendering of a part that has no form of its own, such as the work of a provider's hosted tool."""
    shown = {name: value for name, value in block.items() if name != "cache_control"}
    return {"type": "text", "text": as_text(portable(shown, _UNKNOWN_PART_CHARS))}


def tool(name: object, description: object, parameters: object) -> Json:
    return {"name": string(name), "description": string(description), "parameters": parameters or {}}
