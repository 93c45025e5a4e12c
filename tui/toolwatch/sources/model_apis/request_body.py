"""Parsing a request's body, except for its messages: a long conversation sends each of them thousands of times."""

import json
from typing import Any

import msgspec

_split_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_split_list = msgspec.json.Decoder(list[msgspec.Raw]).decode


class UnparsedList(list[msgspec.Raw]):
    """The JSON text of each item of a list."""


def parse_body(body: bytes, messages_key: str | None) -> dict[str, Any]:
    """The body's fields. A list under `messages_key` is an `UnparsedList`. Raises `ValueError` if it is no object."""
    try:
        fields = _split_object(body)
    except ValueError:  # msgspec refuses what programs do send: NaN, half a surrogate pair, bytes that are not UTF-8.
        if isinstance(parsed := parse_json(body), dict):
            return parsed
        raise
    return {
        name: UnparsedList(_split_list(text))
        if name == messages_key and memoryview(text)[0] == ord("[")
        else parse_json(text)
        for name, text in fields.items()
    }


def parse_json(text: bytes | msgspec.Raw) -> Any:
    return json.loads(str(text, errors="replace"))
