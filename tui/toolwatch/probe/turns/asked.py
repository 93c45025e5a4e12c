"""The calls that a model's reply asks for, read inside the program.

A tool starts right after the reply, before the viewer has parsed it. So this reads just the calls, by the shapes that
all APIs share: an object with a name and arguments, which in a stream is followed by pieces of those arguments.
"""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from toolwatch.protocol import aws_frames

_ARGUMENT_KEYS = ("arguments", "args", "input", "partial_json")
_ID_KEYS = ("call_id", "toolUseId", "id")
_CALL_KEYS = ("function", "functionCall", "function_call", "toolUse")
_CALL_TYPES = ("tool_use", "function_call")
_PIECE_TYPES = ("input_json_delta", "arguments_delta")
_ECHOED_KEYS = ("tools", "tool_choice", "metadata")
_decode = json.JSONDecoder().raw_decode


class Asked(NamedTuple):
    name: str
    id: str | None
    arguments: dict[str, Any] | None
    """`None` if they are not a whole JSON object."""


def asked_in(reply: bytes) -> list[Asked]:
    """The calls of a reply, whole or streamed, in their order."""
    if reply.startswith(aws_frames.FIRST_BYTE):
        reply = b"\n".join(aws_frames.take_documents(bytearray(reply)))
    if b'"name"' not in reply:
        return []
    calls: dict[object, tuple[str, str | None, list[Any]]] = {}
    at_index: dict[object, list[Any]] = {}
    for document in _objects_in(reply.decode(errors="replace")):
        for part, outer in _call_parts(document, {}):
            name, index = part.get("name"), outer.get("index")
            if name and isinstance(name, str):
                ids = (holder.get(key) for holder in (part, outer) for key in _ID_KEYS)
                call_id = next((found for found in ids if found and isinstance(found, str)), None)
                key = (call_id, name, str(index)) if call_id else len(calls)
                at_index[str(index)] = pieces = calls.setdefault(key, (name, call_id, []))[2]
                if part.get("type") == "function_call":  # The Responses API repeats the whole call.
                    pieces.clear()
            if str(index) in at_index:
                at_index[str(index)] += (part[key] for key in _ARGUMENT_KEYS if part.get(key))
    return [Asked(name, call_id, _joined(pieces)) for name, call_id, pieces in calls.values()]


def _objects_in(text: str) -> Iterator[Any]:
    """The JSON objects of a body, whatever frames them: nothing, lines or server-sent events."""
    for piece in (text,) if text.lstrip().startswith(("{", "[")) else text.split("\n"):
        at = piece.find("{")
        while at >= 0:
            try:
                document, end = _decode(piece, at)
            except json.JSONDecodeError as error:
                if error.pos >= len(piece) or error.msg.startswith("Unterminated"):  # The rest has yet to come.
                    break
                end = max(error.pos, at + 1)
            else:
                yield document
            at = piece.find("{", end)


def _call_parts(value: object, outer: dict[str, Any]) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each object that begins or continues a call, with the object around it."""
    if isinstance(value, list):
        for item in value:
            yield from _call_parts(item, {})
    elif isinstance(value, dict):
        if value.get("type") in _CALL_TYPES + _PIECE_TYPES:
            yield value, outer
            return
        for key, inner in value.items():
            if key in _CALL_KEYS and isinstance(inner, dict):
                yield inner, value
            elif key not in _ECHOED_KEYS + _ARGUMENT_KEYS and isinstance(inner, dict | list):
                yield from _call_parts(inner, value)


def _joined(pieces: list[Any]) -> dict[str, Any] | None:
    if pieces and isinstance(pieces[-1], dict):
        return pieces[-1]
    try:
        arguments = json.loads("".join(pieces) or "{}")
    except (ValueError, TypeError):
        return None
    return arguments if isinstance(arguments, dict) else None
