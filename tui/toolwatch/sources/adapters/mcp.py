"""MCP, under any framework or none. A server reports progress only to a client that asks for it, so we ask."""

import re
from functools import partial
from typing import Any

from mcp.client.session import ClientSession

from toolwatch.core.calls import ToolCall, current_call
from toolwatch.core.values import as_text, portable_arguments
from toolwatch.sources.adapters.hooks import Hooks, Seen
from toolwatch.sources.adapters.reports import pause, show, text_of
from toolwatch.sources.patches import Patches


def attach(patches: Patches) -> None:
    hooks, askers = Hooks(patches, "MCP"), _Askers()
    hooks.on(ToolCall, "start", after=lambda seen: askers.add(seen["self"]))
    hooks.on(ClientSession, "call_tool", before=partial(_begin, askers), after=_end)


class _Askers:
    """The open calls that a request may be for. A session served by its own task or thread has no current call."""

    def __init__(self) -> None:
        self._free: dict[ToolCall, None] = {}

    def add(self, call: ToolCall) -> None:
        if not (call.ended or isinstance(call, _Request)):
            self._free[call] = None
            call.before_end.append(lambda _: self._free.pop(call, None))

    def take(self, name: str, arguments: object) -> ToolCall | None:
        if (current := current_call()) and _is_named_for(current, name):
            self._free.pop(current, None)
            return current
        asked = portable_arguments(arguments or {})
        for call in list(self._free):
            if _is_named_for(call, name) and portable_arguments(call.arguments or {}) == asked:
                self._free.pop(call, None)
                return call
        return None


class _Request(ToolCall):
    """A call as the session sees it."""


def _is_named_for(call: ToolCall, tool: str) -> bool:
    """Frameworks put the server's name in front of a tool's, and replace what a model's API forbids in a name."""
    return re.sub(r"\W", "_", f"_{call.name}").endswith(re.sub(r"\W", "_", f"_{tool}"))


def _begin(askers: _Askers, seen: Seen) -> ToolCall:
    name, arguments, theirs = seen["name"], seen["arguments"], seen["progress_callback"]
    asker = askers.take(name, arguments)
    call = _Request(name, arguments, parent=asker, source="mcp", aliases=[asker.name] if asker else [])
    if asker:
        call.before_end.append(lambda _: askers.add(asker))  # It may try again.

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
