"""Keeping the ids of two processes apart, or of two runs in one file."""

from dataclasses import replace

from toolwatch.protocol.events import StreamEvent

_CALL_IDS = ("id", "call_id", "tool_call_id", "parent_id")
_METADATA_IDS = ("id", "correlation_id", "step_id", "approval_id", "call_id", "parent_id", "request_id", "previous_id")


def scope_prefix(number: int) -> str:
    """The first process or run keeps its ids as they are, so they are the model's own in the usual run."""
    return "" if number == 1 else f"{number}/"


def scoped(event: StreamEvent, prefix: str) -> StreamEvent:
    """The event with `prefix` before each id in it."""
    if not prefix:
        return event
    changed = replace(event)
    if isinstance(call := event.tool_call, dict):
        changed.tool_call = call | {key: f"{prefix}{call[key]}" for key in _CALL_IDS if call.get(key) is not None}
    if isinstance(data := event.metadata, dict):
        changed.metadata = data | {key: f"{prefix}{data[key]}" for key in _METADATA_IDS if data.get(key) is not None}
    return changed
