"""LlamaIndex. Its agents are workflows, and a call is one run of their `call_tool` step."""

from toolwatch.probe.adapters.call_updates import pause
from toolwatch.probe.calls.groups import current_agent
from toolwatch.probe.calls.replies import report_reply
from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.hooking.library import Library

LIBRARY = Library("LlamaIndex", "llama-index-core", "llama_index.core", oldest="0.13.6")

# The agent that asked for each call that has not begun, by the call's id. An `AgentWorkflow` keeps its current agent
# in a store that only async code can read.
_asked_by: dict[str, str] = {}


def attach(hooks: Hooks) -> None:
    from llama_index.core.tools import FunctionTool

    # For tools that are called with no agent, as `predict_and_call` does.
    for method in ("call", "acall"):
        hooks.on(FunctionTool, method, before=_begin_direct, after=_end_direct)
    hooks.after_import("llama_index.core.agent", _attach_to_agents)
    hooks.callback(_asked_by.clear)


def _attach_to_agents(hooks: Hooks) -> None:
    from llama_index.core.agent.workflow import AgentWorkflow, BaseWorkflowAgent

    for workflow in (BaseWorkflowAgent, AgentWorkflow):
        hooks.on(workflow, "call_tool", before=_begin, after=_end)
        with hooks.optional() as detail:
            detail.on(workflow, "run_agent_step", before=_name_agent)
            detail.on(workflow, "parse_agent_output", before=_remember_agent, after=_report_answer)
            detail.on(workflow, "aggregate_tool_results", after=_report_answer)  # A `return_direct` tool answers here.


def _begin(hooked: Invocation) -> ToolCall:
    asked = hooked["ev"]
    agent = _asked_by.pop(asked.tool_id, None) or getattr(hooked["self"], "name", None)
    return ToolCall(asked.tool_name, asked.tool_kwargs, id=asked.tool_id, agent=agent, source="llama_index")


def _end(hooked: Invocation) -> None:
    if hooked.error:
        _pause_if_waiting(hooked)
        return
    output = hooked.result.tool_output
    hooked.call.result = output.content if output.raw_output is None else output.raw_output
    refused_handoff = hooked.call.name == "handoff" and "Please select a valid agent" in output.content
    if output.is_error or refused_handoff:
        hooked.call.fail(getattr(output, "exception", None) or output.content)


def _begin_direct(hooked: Invocation) -> ToolCall:
    tool, *positional = hooked.args
    arguments = {name: value for name, value in hooked.kwargs.items() if name != tool.ctx_param_name}
    if positional:
        arguments["args"] = positional
    return ToolCall(tool.metadata.name, arguments, source="llama_index.direct")


def _end_direct(hooked: Invocation) -> None:
    if hooked.error:
        _pause_if_waiting(hooked)
    elif hooked.result.is_error:
        hooked.call.fail(hooked.result.content)
    else:
        hooked.call.result = hooked.result.raw_output


def _pause_if_waiting(hooked: Invocation) -> None:
    """`wait_for_event` raises, and the step runs again from its start once the event has come."""
    if type(hooked.error).__name__ == "WaitingForEvent":
        pause(hooked.call, "waiting for an event")


def _name_agent(hooked: Invocation) -> None:
    hooked.set_variable(current_agent, hooked["ev"].current_agent_name)


def _remember_agent(hooked: Invocation) -> None:
    _asked_by.update((asked.tool_id, hooked["ev"].current_agent_name) for asked in hooked["ev"].tool_calls)


def _report_answer(hooked: Invocation) -> None:
    from llama_index.core.workflow import StopEvent

    if isinstance(hooked.result, StopEvent):
        output = hooked.result.result
        report_reply(output.structured_response or output.response.content, output.current_agent_name)
