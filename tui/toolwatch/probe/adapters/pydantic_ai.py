"""Pydantic AI. Every call passes its `ToolManager`, so instrumentation stays the program's own."""

import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib import import_module
from typing import Any

from toolwatch.probe.adapters.call_updates import FOR_APPROVAL, note_attempt, pause, refuse, show_update
from toolwatch.probe.calls.groups import current_agent
from toolwatch.probe.calls.replies import report_reply
from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.hooking.library import Library
from toolwatch.values.json_data import as_text

LIBRARY = Library("Pydantic AI", "pydantic-ai-slim", "pydantic_ai", oldest="1.0", marker_module="pydantic_ai.messages")
_SOURCE = "pydantic_ai"
_FOR_RESULT = "waiting for a result from outside the run"


def attach(hooks: Hooks) -> None:
    from pydantic_ai import exceptions

    manager = (sys.modules.get("pydantic_ai._tool_manager") or import_module("pydantic_ai.tool_manager")).ToolManager
    # These functions arrived one by one during 1.x. From 1.80 all of them are required.
    recent = not LIBRARY.is_older_than("1.80")
    if recent or hasattr(manager, "execute_tool_call"):
        hooks.on(manager, "validate_tool_call", after=_validated)
        hooks.on(manager, "execute_tool_call", before=lambda it: _begin(it, it["validated"].call), after=_end)
    else:
        hooks.on(manager, "handle_call", before=lambda it: _begin(it, it["call"]), after=_end)
    if recent or hasattr(manager, "_raw_execute"):  # A capability can turn a failure or a refusal into a result.
        hooks.on(manager, "_raw_execute", after=lambda hooked: note_attempt(hooked.error and _cause(hooked.error)))
        hooks.on(exceptions.SkipToolExecution, "__init__", before=_skipped)

    for attach_detail in (_attach_output_functions, _attach_denials, _attach_answers, _attach_names, _attach_events):
        with hooks.optional() as detail:
            attach_detail(detail)


def _attach_output_functions(hooks: Hooks) -> None:
    from pydantic_ai import _output

    name = "execute_output_function" if "execute_output_function" in vars(_output) else "execute_traced_output_function"
    hooks.on(_output, name, before=_begin_output_function, after=_end)


def _attach_denials(hooks: Hooks) -> None:
    from pydantic_ai import _agent_graph

    execution = sys.modules.get("pydantic_ai._tool_execution")
    hooks.on(execution._ToolCallProcessor if execution else _agent_graph, "_call_tool", before=_refuse_if_denied)


def _attach_answers(hooks: Hooks) -> None:
    """Not `Agent.run` or `iter`: they name an agent after a variable of their caller, which would be our wrapper."""
    from pydantic_ai import _agent_graph

    hooks.on(_agent_graph.CallToolsNode, "_handle_final_result", after=_answer)
    if hasattr(_agent_graph, "SetFinalResult"):
        hooks.on(_agent_graph.SetFinalResult, "run", after=_answer)


def _attach_names(hooks: Hooks) -> None:
    from pydantic_ai.agent import ModelRequestNode

    hooks.on(ModelRequestNode, "run", before=lambda it: it.set_variable(current_agent, _agent_of(it["ctx"].deps)))
    hooks.wrap(ModelRequestNode, "stream", _naming_the_agent)


def _attach_events(hooks: Hooks) -> None:
    from pydantic_ai import CustomEvent, RunContext

    def show(hooked: Invocation) -> None:
        if isinstance(event := hooked.result, CustomEvent):
            show_update(event.to_payload(), event.name)

    hooks.on(RunContext, "emit", after=show)


def _agent_of(context: Any) -> str | None:
    """Early 1.x does not tell."""
    return getattr(getattr(context, "agent", None), "name", None)


def _is_a(value: object, *names: str) -> bool:
    """By name, because not every version has each of these classes."""
    return any(kind.__name__ in names and kind.__module__.startswith("pydantic_ai") for kind in type(value).__mro__)


def _call(part: Any, context: Any) -> ToolCall:
    return ToolCall(part.tool_name, part.args, id=part.tool_call_id, agent=_agent_of(context), source=_SOURCE)


def _begin(hooked: Invocation, part: Any) -> ToolCall | None:
    manager = hooked["self"]
    tool = manager.get_tool_def(part.tool_name)
    return None if tool and tool.kind == "output" else _call(part, manager.ctx)


def _begin_output_function(hooked: Invocation) -> ToolCall | None:
    context = hooked["run_context"]
    if getattr(context, "partial_output", False):  # While a reply streams, the function runs on every piece.
        return None
    name = context.tool_name or hooked["function_schema"].function.__name__
    return ToolCall(name, hooked["args"], id=context.tool_call_id, agent=_agent_of(context), source=_SOURCE)


def _validated(hooked: Invocation) -> None:
    """Two kinds of call get no further: a bad one that is out of retries, and one for the program to settle."""
    part, context = hooked["call"], hooked["self"].ctx
    if hooked.error:
        refuse(_call(part, context), hooked.error)
    elif hooked.result.args_valid and not hooked["approved"] and (tool := hooked.result.tool.tool_def).defer:
        with _call(part, context) as call:
            pause(call, _FOR_RESULT if tool.kind == "external" else FOR_APPROVAL)


def _skipped(hooked: Invocation) -> None:
    note_attempt(f"skipped: {as_text(hooked['result'])}")


def _refuse_if_denied(hooked: Invocation) -> None:
    if _is_a(verdict := hooked["tool_call_result"], "ToolDenied"):
        manager, asked = hooked.get("tool_manager") or hooked["self"].tool_manager, hooked["tool_call"]
        refuse(_call(getattr(asked, "call", asked), manager.ctx), f"denied: {verdict.message}")


def _cause(error: BaseException) -> BaseException | str:
    """What the tool raised, out of the envelope that takes it to the model."""
    if _is_a(error, "ToolRetryError", "ToolFailedError"):
        return error.__cause__ or error.__context__ or str(error)
    return error


def _end(hooked: Invocation) -> None:
    if not hooked.has_call:
        return
    if _is_a(hooked.error, "ApprovalRequired"):
        pause(hooked.call, FOR_APPROVAL)
    elif _is_a(hooked.error, "CallDeferred"):
        pause(hooked.call, _FOR_RESULT)
    elif hooked.error:
        hooked.call.fail(_cause(hooked.error))
    elif _is_a(hooked.result, "ToolDenied"):
        hooked.call.fail(f"denied: {hooked.result.message}")
    elif _is_a(hooked.result, "ToolReturn"):
        hooked.call.result = hooked.result.return_value


def _answer(hooked: Invocation) -> None:
    if not hooked.error and not _is_a(output := hooked.result.data.output, "DeferredToolRequests"):
        report_reply(output, _agent_of(hooked["ctx"].deps))


def _naming_the_agent(stream: Callable[..., Any]) -> Callable[..., Any]:
    """A streamed request may be made at any time within the block that reads it."""

    @asynccontextmanager
    async def named(node: object, ctx: Any, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        outside = current_agent.get()
        current_agent.set(_agent_of(getattr(ctx, "deps", None)))
        try:
            async with stream(node, ctx, *args, **kwargs) as reply:
                yield reply
        finally:
            current_agent.set(outside)  # Set, not reset: the block may be left in another context.

    return named
