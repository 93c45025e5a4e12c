"""Events as JSON Lines: the format of recordings and `--ui json`. See docs/recording.md."""

import json
from collections.abc import Iterable
from typing import Any

from toolwatch.core.events import StreamEvent, StreamEventType, payload
from toolwatch.core.values import as_number, as_text, portable, portable_arguments

FORMAT = "toolwatch"
VERSION = 1

_TYPES = {kind.value: kind for kind in StreamEventType}
_FIELDS = ("timestamp", "content", "tool_call", "metadata", "error", "agent_id", "session_id", "run_id")
_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def header(recorded_at: str) -> bytes:
    return f"{_dumps({'format': FORMAT, 'version': VERSION, 'recorded_at': recorded_at})}\n".encode()


def encode(event: StreamEvent) -> str:
    """One line of ASCII, without its line break, with secret arguments masked. It never raises."""
    record: dict[str, Any] = {"type": as_text(event.type)}
    for name in _FIELDS:
        value = getattr(event, name)
        if value is None:
            continue
        if name == "tool_call" and isinstance(value, dict):
            record[name] = {
                as_text(key): portable_arguments(item) if key == "arguments" else portable(item)
                for key, item in value.items()
                if item is not None and not (key == "arguments" and event.type == StreamEventType.DELTA_TOOL_CALL)
            }
        else:
            record[name] = value if type(value) is str else portable(value)
    if "progress" in payload(record.get("metadata")):  # A NumPy number or a `Decimal` would be written as text.
        record["metadata"]["progress"] = as_number(payload(event.metadata).get("progress"))
    if event.is_reasoning:
        record["is_reasoning"] = True
    return _dumps(record)


def decode(record: dict[str, Any]) -> StreamEvent | None:
    """The event in a parsed line, or `None` if its type is unknown. The fold copes with whatever its fields hold."""
    get = record.get
    name = get("type")
    kind = _TYPES.get(name) if type(name) is str else None
    if kind is None:
        return None
    return StreamEvent(
        kind,
        get("timestamp"),
        get("content"),
        get("tool_call"),
        get("metadata"),
        get("error"),
        get("is_reasoning", False),
        get("agent_id"),
        get("session_id"),
        get("run_id"),
    )


def encode_lines(events: Iterable[StreamEvent]) -> bytes:
    return "\n".join([*map(encode, events), ""]).encode()
