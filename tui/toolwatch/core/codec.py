"""Events as JSON Lines: the one codec of recordings, `--ui json` and `--isolate`. See docs/recording.md."""

import json
import math
from collections.abc import Iterable
from json.encoder import encode_basestring_ascii as _quoted
from typing import Any

from toolwatch.core.events import PROGRESS, StreamEvent, StreamEventType
from toolwatch.core.values import as_text, portable, portable_arguments

FORMAT = "toolwatch"
VERSION = 1

_TYPES = {kind.value: kind for kind in StreamEventType}
_FIELDS = ("timestamp", "content", "tool_call", "metadata", "error", "agent_id", "session_id", "run_id")
_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def header(recorded_at: str) -> bytes:
    return f"{_dumps({'format': FORMAT, 'version': VERSION, 'recorded_at': recorded_at})}\n".encode()


def encode(event: StreamEvent) -> str:
    """One line of ASCII, without its line break, with secret arguments masked. It never raises."""
    if event.type is PROGRESS and (line := _encode_usual_progress(event)):
        return line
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


def decode_lines(lines: bytes) -> list[StreamEvent]:
    """The events in lines that `encode` wrote. One parse for all is faster than one for each."""
    return [event for record in json.loads(b"[%s]" % lines.replace(b"\n", b",")) if (event := decode(record))]


def _encode_usual_progress(event: StreamEvent) -> str | None:
    """Nearly every event of a busy run has this shape, and writing it out is several times faster than `json`."""
    call, metadata, content, time = event.tool_call, event.metadata, event.content, event.timestamp
    if event.agent_id or event.session_id or event.run_id or event.error or type(time) is not float:
        return None
    try:
        if call is None or len(call) != 2 or not math.isfinite(time):
            return None
        about = f'{{"id":{_quoted(call["id"])},"name":{_quoted(call["name"])}}}'
        line = f'{{"type":"tool_progress","timestamp":{time!r},"tool_call":{about}'
        if content is not None:
            line += f',"content":{_quoted(content)}'
        if metadata is None:
            return line + "}"
        fraction = metadata.get("progress")
        if len(metadata) == 1 and type(fraction) is float and math.isfinite(fraction):
            return f'{line},"metadata":{{"progress":{fraction!r}}}}}'
        return f'{line},"metadata":{_dumps(portable(metadata))}}}'
    except (TypeError, KeyError, AttributeError):
        return None
