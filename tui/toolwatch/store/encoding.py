"""Events as JSON Lines: the format of recordings and `--ui json`. See docs/reference/recording.md."""

import json
import re
from collections.abc import Iterable
from typing import Any

from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.protocol.file_formats import RECORDING_FORMAT, RECORDING_VERSION

_NOT_ASCII = re.compile(r"[^\x00-\x7e]+")
_PARTIAL_CALL = StreamEventType.DELTA_TOOL_CALL


def header(recorded_at: str, masked: bool = False) -> bytes:
    fields = {"format": RECORDING_FORMAT, "version": RECORDING_VERSION, "recorded_at": recorded_at}
    return _line(fields | {"masked": True} if masked else fields)


def encode_lines(events: Iterable[StreamEvent]) -> bytes:
    """One line of printable ASCII for each event, so a recording is safe to print. The events hold only JSON data."""
    import msgspec  # Slow to load, so not before the watched command has started.

    records = list(map(_record, events))
    try:
        lines = msgspec.json.Encoder(enc_hook=str).encode_lines(records)
    except UnicodeEncodeError:  # A lone surrogate, which only the standard library can write.
        return b"".join(map(_line, records))
    if lines.isascii() and b"\x7f" not in lines:
        return lines
    return _NOT_ASCII.sub(lambda text: json.dumps(text[0])[1:-1], lines.decode()).encode()


def _line(record: dict[str, Any]) -> bytes:
    return f"{json.dumps(record, separators=(',', ':'), default=str)}\n".encode()


def _record(event: StreamEvent) -> dict[str, Any]:
    """The event without its empty fields. They are spelt out because a loop over their names costs twice as much."""
    record: dict[str, Any] = {"type": event.type}
    if event.timestamp is not None:
        record["timestamp"] = event.timestamp
    if event.content is not None:
        record["content"] = event.content
    if (call := event.tool_call) is not None:
        if event.type is _PARTIAL_CALL:  # Half-written arguments cannot be masked reliably.
            call = {**call} | {"arguments": None}
        if None in call.values():
            call = {key: value for key, value in call.items() if value is not None}
        record["tool_call"] = call
    if event.metadata is not None:
        record["metadata"] = event.metadata
    if event.error is not None:
        record["error"] = event.error
    if event.agent_id is not None:
        record["agent_id"] = event.agent_id
    if event.session_id is not None:
        record["session_id"] = event.session_id
    if event.run_id is not None:
        record["run_id"] = event.run_id
    if event.is_reasoning:
        record["is_reasoning"] = True
    return record
