"""MCP, under any framework or none. A server reports progress only to a client that asks for it, so we ask."""

import re
from typing import Any

from mcp.client.session import ClientSession

from toolwatch.core.values import as_text, portable_arguments
from toolwatch.probe.adapters.hooks import Hooks, Seen
from toolwatch.probe.adapters.reports import pause, show, text_of
from toolwatch.probe.calls import ToolCall, current_call, open_calls
from toolwatch.probe.patches import Patches


def attach(patches: Patches) -> None:
    Hooks(patches, "MCP").on(ClientSession, "call_tool", before=_begin, after=_end)


def _asker(name: str, arguments: object) -> ToolCall | None:
    """The framework's call that a request is for. A session served by its own task or thread has no current call."""
    if (current := current_call()) and _is_named_for(current, name):
        return current
    asked = portable_arguments(arguments or {})
    unmatched = (call for call in open_calls() if "mcp" not in call.seen_by and _is_named_for(call, name))
    return next((call for call in unmatched if portable_arguments(call.arguments or {}) == asked), None)


def _is_named_for(call: ToolCall, tool: str) -> bool:
    """Frameworks put the server's name in front of a tool's, and replace what a model's API forbids in a name."""
    return re.sub(r"\W", "_", f"_{call.name}").endswith(re.sub(r"\W", "_", f"_{tool}"))


def _begin(seen: Seen) -> ToolCall:
    name, arguments, theirs = seen["name"], seen["arguments"], seen["progress_callback"]
    asker = _asker(name, arguments)
    call = ToolCall(name, arguments, parent=asker, source="mcp", aliases=[asker.name] if asker else [])

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        if total:
            show(call, message, progress / total)
        else:
            show(call, message or f"{progress:.10g} so far\r")
        if theirs:
            await theirs(progress, total, message)

    seen["progress_callback"] = on_progress
    return call


def _end(seen: Seen) -> None:
    if seen.error:
        return
    # By the protocol's names, which mcp 1 and 2 share.
    result: dict[str, Any] = seen.result.model_dump(by_alias=True, exclude_none=True)
    seen.call.result = text_of(result.get("content")) or result.get("structuredContent")
    if result.get("resultType") == "input_required":
        pause(seen.call, "the server needs more input")
    elif result.get("isError"):
        seen.call.fail(as_text(seen.call.result or "the server reported an error"))
