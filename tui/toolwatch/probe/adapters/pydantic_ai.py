"""Pydantic AI. Every call passes its `ToolManager`, so instrumentation stays the program's own."""

from typing import Any

from pydantic_ai import _agent_graph
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, ToolFailedError, ToolRetryError
from pydantic_ai.messages import ToolReturn
from pydantic_ai.tool_manager import ToolManager
from pydantic_ai.tools import DeferredToolRequests

from toolwatch.probe.adapters.hooks import Hooks, Invocation, Library
from toolwatch.probe.adapters.reports import FOR_APPROVAL, pause, refuse
from toolwatch.probe.calls import ToolCall
from toolwatch.probe.replies import report_reply

_FOR_RESULT = "waiting for a result from outside the run"

LIBRARY = Library("Pydantic AI", "pydantic-ai-slim", "pydantic_ai", oldest="1.0", marker_module="pydantic_ai.messages")


def attach(hooks: Hooks) -> None:
    hooks.on(ToolManager, "validate_tool_call", after=_validated)
    hooks.on(
        ToolManager, "execute_tool_call", before=lambda hooked: _call(hooked, hooked["validated"].call), after=_end
    )
    # Not `Agent.run` or `iter`: they name an agent after a variable of their caller, which would be our wrapper.
    hooks.on(_agent_graph.CallToolsNode, "_handle_final_result", after=_answer)
    hooks.on(_agent_graph.SetFinalResult, "run", after=_answer)


def _name(agent: Any) -> str | None:
    return agent.name if agent else None


def _call(hooked: Invocation, part: Any) -> ToolCall:
    agent = _name(hooked["self"].ctx.agent)
    return ToolCall(part.tool_name, part.args, id=part.tool_call_id, agent=agent, source="pydantic_ai")


def _validated(hooked: Invocation) -> None:
    """Two kinds of call get no further: a bad one that is out of retries, and one for the program to settle."""
    if hooked.error:
        refuse(_call(hooked, hooked["call"]), hooked.error)
    elif hooked.result.args_valid and not hooked["approved"] and (tool := hooked.result.tool.tool_def).defer:
        with _call(hooked, hooked["call"]) as call:
            pause(call, _FOR_RESULT if tool.kind == "external" else FOR_APPROVAL)


def _end(hooked: Invocation) -> None:
    error = hooked.error
    if isinstance(error, ApprovalRequired | CallDeferred):
        pause(hooked.call, FOR_APPROVAL if isinstance(error, ApprovalRequired) else _FOR_RESULT)
    elif isinstance(error, ToolRetryError | ToolFailedError):  # Envelopes for the model, around what the tool raised.
        hooked.call.fail(error.__cause__ or str(error))
    elif isinstance(hooked.result, ToolReturn):
        hooked.call.result = hooked.result.return_value


def _answer(hooked: Invocation) -> None:
    if not hooked.error and not isinstance(output := hooked.result.data.output, DeferredToolRequests):
        report_reply(output, _name(hooked["ctx"].deps.agent))
