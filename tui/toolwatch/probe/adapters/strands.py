"""Strands Agents. Its public tool hooks miss a cancelled call and an interrupted one, so its executor is hooked."""

from typing import Any

from toolwatch.probe.adapters.call_updates import pause
from toolwatch.probe.calls.groups import current_agent
from toolwatch.probe.calls.replies import report_reply
from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.hooking.library import Library
from toolwatch.values.json_data import as_text

LIBRARY = Library("Strands", "strands-agents", "strands", oldest="1.15", marker_module="strands.agent.agent")

_FOR_INTERRUPT = "waiting for a response to its interrupt"


def attach(hooks: Hooks) -> None:
    from strands.event_loop import event_loop
    from strands.hooks import HookRegistry
    from strands.tools.executors._executor import ToolExecutor

    hooks.on(ToolExecutor, "_stream", before=_begin, each=_follow, after=_require_outcome)
    with hooks.optional() as detail:
        detail.on(ToolExecutor, "_execute_background", before=_begin_background, after=_end_background)
    with hooks.optional() as detail:
        detail.on(HookRegistry, "invoke_callbacks_async", after=_report_answer)
    with hooks.optional() as detail:
        detail.on(event_loop, "_handle_model_execution", before=_name_agent)


def _call(hooked: Invocation, asked: dict[str, Any]) -> ToolCall:
    agent = hooked["agent"].name
    return ToolCall(asked["name"], asked.get("input"), id=asked.get("toolUseId"), agent=agent, source="strands")


def _begin(hooked: Invocation) -> ToolCall:
    return _call(hooked, hooked["tool_use"])


def _follow(hooked: Invocation) -> None:
    """A call is a stream of events: what the tool yields, and then a result or an interrupt."""
    event, call = hooked.item, hooked.call
    if "tool_stream_event" in event:
        if isinstance(text := event["tool_stream_event"]["data"], str):
            call.show(text)
    elif "tool_interrupt_event" in event:
        pause(call, _FOR_INTERRUPT)
    elif getattr(event, "backgrounded", False):
        pause(call, "it goes on in the background")
    elif "tool_result" in event:
        _end(call, event["tool_result"], getattr(event, "exception", None))
    hooked.state = hooked.state or "tool_result" in event or "tool_interrupt_event" in event


def _require_outcome(hooked: Invocation) -> None:
    """If a version renames the last event, every call would otherwise look like a success."""
    if not hooked.error and not hooked.state:
        raise LookupError("a call ended with no result event")


def _end(call: ToolCall, result: dict[str, Any], error: Exception | None = None) -> None:
    blocks = [block.get("text", block.get("json", block)) for block in result["content"]]
    content = blocks[0] if len(blocks) == 1 else blocks
    if error or result["status"] == "error":
        call.fail(error or as_text(content))
    else:
        call.succeed(content)


def _begin_background(hooked: Invocation) -> ToolCall:
    return _call(hooked, hooked["context"].tool_use)


def _end_background(hooked: Invocation) -> None:
    from strands.interrupt import InterruptException

    if isinstance(hooked.error, InterruptException):
        pause(hooked.call, _FOR_INTERRUPT)
    elif not hooked.error:
        _end(hooked.call, hooked.result)


def _name_agent(hooked: Invocation) -> None:
    hooked.set_variable(current_agent, hooked["agent"].name)


def _report_answer(hooked: Invocation) -> None:
    from strands.hooks import AfterInvocationEvent

    event = hooked["event"]
    if isinstance(event, AfterInvocationEvent) and event.result and not event.result.interrupts:
        report_reply(str(event.result).removesuffix("\n"), event.agent.name)
