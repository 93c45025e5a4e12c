"""MCP, under any framework or none. A server reports progress only to a client that asks for it, so we ask.

One call may pass several layers: a client that answers the server's questions and waits for its tasks, the session's
`call_tool`, and `send_request`. The outermost opens the row, and the others add to it.
"""

import re
import sys
from contextvars import ContextVar
from typing import Any

from toolwatch.probe.adapters.call_updates import pause
from toolwatch.probe.adapters.mcp.logs import Logs
from toolwatch.probe.adapters.mcp.results import Tasks, end_with, fields_of, show_error_details, task_in
from toolwatch.probe.calls.tool_call import ToolCall, current_call, open_calls
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.hooking.library import Library
from toolwatch.values.json_data import portable_arguments

LIBRARY = Library(
    "MCP",
    "mcp",
    "mcp",
    oldest="1.9",
    marker_module="mcp.shared.exceptions",
    lost="MCP tools show no progress, and an error that a framework passes on as text may show as a success.",
)
_SOURCE = "mcp"
_requesting: ContextVar[ToolCall | None] = ContextVar("toolwatch_mcp_call", default=None)


def attach(hooks: Hooks) -> None:
    from mcp.client.session import ClientSession

    tasks, logs = Tasks(), Logs()

    def begin(hooked: Invocation) -> ToolCall | None:
        return _open(hooked, hooked["name"], hooked["arguments"])

    def end(hooked: Invocation) -> None:
        if hooked.has_call and not hooked.error:
            _end(hooked, tasks)

    def end_request(hooked: Invocation) -> None:
        request = _unwrapped(hooked["request"])
        if request.method.startswith("tasks/"):
            tasks.note_reply(hooked["self"], request, hooked.result, hooked.error)
            return
        error = getattr(hooked.error, "error", None)
        if request.method == "tools/call" and (call := _requesting.get()) and hasattr(error, "model_dump"):
            show_error_details(call, fields_of(error))
        end(hooked)

    def note_notification(hooked: Invocation) -> None:
        notification = _unwrapped(hooked["notification"])
        tasks.note_notification(hooked["self"], notification)
        logs.note_notification(hooked["self"], notification.method, fields_of(notification).get("params"))

    def note_raw_notification(hooked: Invocation) -> None:
        logs.note_notification(hooked["self"], hooked["method"], hooked["params"])

    def hook_client(module: str, name: str, method: str) -> None:
        def attach_to_client(hooks: Hooks) -> None:
            hooks.on(getattr(sys.modules[module], name), method, before=begin, after=end)

        with hooks.optional() as detail:
            detail.after_import(module, attach_to_client)

    hooks.on(
        ClientSession, "send_request", before=lambda hooked: _begin_request(hooked, hooks, logs), after=end_request
    )
    hooks.on(ClientSession, "call_tool", before=begin, after=end)
    hooks.on(ClientSession, "__aexit__", before=lambda hooked: tasks.close(hooked["self"]))
    hook_client("mcp.client.client", "Client", "call_tool")
    hook_client("fastmcp.client.client", "Client", "call_tool_mcp")
    with hooks.optional() as detail:  # mcp 1
        detail.on(ClientSession, "_received_notification", before=note_notification)
    with hooks.optional() as detail:  # mcp 2
        detail.on(ClientSession, "_intercept_notification", before=note_raw_notification)


def _unwrapped(message: Any) -> Any:
    """mcp 1 wraps a message in a model for the union of all messages."""
    return getattr(message, "root", message)


def _open(hooked: Invocation, name: str, arguments: object) -> ToolCall | None:
    if (outer := _requesting.get()) and not outer.ended and outer.name == name:
        return None
    asker = hooked.state = _asker(name, arguments)
    call = ToolCall(name, arguments, parent=asker, source=_SOURCE, aliases=[asker.name] if asker else [])
    hooked.set_variable(_requesting, call)
    return call


def _asker(name: str, arguments: object) -> ToolCall | None:
    """The framework's call that a request is for. A session served by its own task or thread has no current call."""
    current = current_call()
    if current and current.name == name:
        return current
    candidates = [call for call in (current, *open_calls()) if call and _is_named_for(call, name)]
    asked = _given(arguments) if candidates else None
    return next((call for call in candidates if _SOURCE not in call.seen_by and _given(call.arguments) == asked), None)


def _is_named_for(call: ToolCall, tool: str) -> bool:
    """Frameworks put the server's name in front of a tool's, and replace what a model's API forbids in a name."""
    return re.sub(r"\W", "_", f"_{call.name}").endswith(re.sub(r"\W", "_", f"_{tool}"))


def _given(arguments: object) -> object:
    """Frameworks differ on whether they send an optional argument that was left out."""
    plain = portable_arguments(arguments or {})
    return {name: value for name, value in plain.items() if value is not None} if isinstance(plain, dict) else plain


def _begin_request(hooked: Invocation, hooks: Hooks, logs: Logs) -> ToolCall | None:
    request = _unwrapped(hooked["request"])
    if request.method != "tools/call":
        return None
    opened = _open(hooked, request.params.name, request.params.arguments)
    call, programs_callback = opened or _requesting.get(), hooked["progress_callback"]
    if call:
        logs.follow(hooked["self"], call)

    async def on_progress(progress: float, total: float | None, message: str | None) -> None:
        hooks.run(_show_progress, call, progress, total, message)
        if programs_callback:
            await programs_callback(progress, total, message)

    # Given a callback, the session writes its own token over the program's.
    meta = dict(request.params.meta or {})
    if programs_callback or all(meta.get(name) is None for name in ("progressToken", "progress_token")):
        hooked["progress_callback"] = on_progress
    return opened


def _show_progress(call: ToolCall, progress: float, total: float | None, message: str | None) -> None:
    if total:
        call.show(message, progress / total)
    else:
        call.show(message or f"{progress:.10g} so far\r")


def _end(hooked: Invocation, tasks: Tasks) -> None:
    result = fields_of(hooked.result)
    if task := task_in(result):
        tasks.follow(hooked["self"], task, hooked.keep_open())
    elif result.get("resultType") != "input_required":
        end_with(hooked.call, result)
    elif hooked.state is None:  # Where a framework asked, it is the framework that goes on or gives up.
        pause(hooked.call, "the server needs more input")
