"""Agno. Its `tool_hooks` change how a tool is run and miss calls that never run, so `FunctionCall` is hooked."""

import inspect
from collections.abc import AsyncIterator, Iterator
from functools import partial
from typing import Any

from toolwatch.probe.adapters.call_updates import FOR_APPROVAL, pause, refuse
from toolwatch.probe.calls.groups import current_agent
from toolwatch.probe.calls.replies import report_reply
from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import HookedFunction, Invocation
from toolwatch.probe.hooking.library import Library
from toolwatch.probe.hooking.wrappers import wrapper_for

LIBRARY = Library("Agno", "agno", "agno", oldest="2.5", marker_module="agno.models.base")


def attach(hooks: Hooks) -> None:
    from agno.models import base
    from agno.tools.function import FunctionCall

    for method in ("execute", "aexecute"):
        hooks.on(FunctionCall, method, before=lambda hooked: _call(hooked["self"]), after=partial(_end, hooks))

    with hooks.optional() as detail:  # Calls that never run.
        detail.on(base, "get_function_call_for_tool_call", after=_refuse_if_invalid)
        detail.on(base.Model, "create_tool_call_limit_error_result", after=_refuse_over_limit)
    with hooks.optional() as detail:
        from agno.agent import _tools

        detail.on(_tools, "reject_tool_call", before=_refuse_rejected)
    with hooks.optional() as detail:
        for method in ("response", "aresponse", "response_stream", "aresponse_stream"):
            detail.on(base.Model, method, before=_name_agent)
    with hooks.optional() as detail:
        from agno.agent import _run

        for function in ("cleanup_and_store", "acleanup_and_store"):
            detail.on(_run, function, before=_report_run)
        detail.after_import("agno.team._run", _attach_to_teams)


def _attach_to_teams(hooks: Hooks) -> None:
    from agno.team import _run

    for function in ("_cleanup_and_store", "_acleanup_and_store"):
        hooks.on(_run, function, before=_report_run)


def _call(asked: Any) -> ToolCall:
    name = getattr(asked.function._agent or asked.function._team, "name", None)
    return ToolCall(asked.function.name, asked.arguments, id=asked.call_id, agent=name, source="agno")


def _end(hooks: Hooks, hooked: Invocation) -> None:
    from agno.tools.function import ToolResult

    if hooked.error:
        return
    outcome = hooked.result
    if outcome.status == "failure":
        hooked.call.fail(outcome.error or "the tool failed")
    elif inspect.isgenerator(outcome.result) or inspect.isasyncgen(outcome.result):
        # The tool's code has yet to run. This is also how a team delegates to a member.
        outcome.result = hooked["self"].result = _as_part_of(hooked.keep_open(), outcome.result, hooks)
    else:
        hooked.call.result = outcome.result.content if isinstance(outcome.result, ToolResult) else outcome.result


def _as_part_of(call: ToolCall, items: Any, hooks: Hooks) -> Any:
    """A generator of the same items, which runs as the call and ends it. Their text is the call's result."""
    texts: list[str] = []

    def collect(hooked: Invocation) -> None:
        if not hasattr(hooked.item, "event"):
            texts.append(str(hooked.item))
        elif hooked.item.event in ("RunContent", "TeamRunContent"):
            texts.append(str(hooked.item.content or ""))

    def join(_: Invocation) -> None:
        call.result = "".join(texts)

    steps = _async_steps if inspect.isasyncgen(items) else _steps
    return wrapper_for(steps, partial(Invocation, HookedFunction(steps, hooks, lambda _: call, collect, join)))(items)


def _steps(items: Any) -> Iterator[Any]:
    yield from items


async def _async_steps(items: Any) -> AsyncIterator[Any]:
    try:
        async for item in items:
            yield item
    finally:
        await items.aclose()


def _refuse_if_invalid(hooked: Invocation) -> None:
    if hooked.error or (hooked.result and not hooked.result.error):
        return
    asked = hooked["tool_call"]
    name, arguments = (asked.get("function", {}).get(key) for key in ("name", "arguments"))
    call = ToolCall(name, arguments, id=asked.get("id"), agent=current_agent.get(), source="agno")
    refuse(call, hooked.result.error if hooked.result else "the agent has no such tool")


def _refuse_over_limit(hooked: Invocation) -> None:
    refuse(_call(hooked["function_call"]), hooked.result.content)


def _held_call(tool: Any, agent: str | None) -> ToolCall:
    return ToolCall(tool.tool_name, tool.tool_args, id=tool.tool_call_id, agent=agent, source="agno")


def _refuse_rejected(hooked: Invocation) -> None:
    refuse(_held_call(hooked["tool"], hooked["agent"].name), hooked["tool"].confirmation_note or "rejected")


def _runner_name(run: Any) -> str | None:
    return getattr(run, "agent_name", None) or getattr(run, "team_name", None)


def _name_agent(hooked: Invocation) -> None:
    hooked.set_variable(current_agent, _runner_name(hooked["run_response"]))


def _report_run(hooked: Invocation) -> None:
    run = hooked["run_response"]
    if run.status == "COMPLETED":
        report_reply(run.content, _runner_name(run))
    elif run.status == "PAUSED":
        for tool in run.tools or ():
            if tool.is_paused:
                with _held_call(tool, _runner_name(run)) as call:
                    pause(
                        call, FOR_APPROVAL if tool.requires_confirmation else "waiting for input from outside the run"
                    )
