"""MCP, under any framework or none. A server reports progress only to a client that asks for it, so we ask."""

import re
from typing import Any

from mcp.client.session import ClientSession

from toolwatch.core.values import as_text, portable_arguments
from toolwatch.probe.adapters.hooks import Hooks, Invocation, Library
from toolwatch.probe.adapters.reports import pause, text_of
from toolwatch.probe.calls import ToolCall, current_call, open_calls

LIBRARY = Library("MCP", "mcp", "mcp", oldest="1.9", marker_module="mcp.shared.exceptions")


def attach(hooks: Hooks) -> None:
    hooks.on(ClientSession, "call_tool", before=_begin, after=_end)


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


def _begin(hooked: Invocation) -> ToolCall:
    name, arguments, theirs = hooked["name"], hooked["arguments"], hooked["progress_callback"]
    asker = _asker(name, arguments)
    call = ToolCall(name, arguments, parent=asker, source="mcp", aliases=[asker.name] if asker else [])

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        if total:
            call.show(message, progress / total)
        else:
            call.show(message or f"{progress:.10g} so far\r")
        if theirs:
            await theirs(progress, total, message)

    hooked["progress_callback"] = on_progress
    return call


def _end(hooked: Invocation) -> None:
    if hooked.error:
        return
    # By the protocol's names, which mcp 1 and 2 share.
    result: dict[str, Any] = hooked.result.model_dump(by_alias=True, exclude_none=True)
    hooked.call.result = text_of(result.get("content")) or result.get("structuredContent")
    if result.get("resultType") == "input_required":
        pause(hooked.call, "the server needs more input")
    elif result.get("isError"):
        hooked.call.fail(as_text(hooked.call.result or "the server reported an error"))
