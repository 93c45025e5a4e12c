"""The OpenAI Agents SDK, hooked at its run loop. Tracing is left alone: switched on, it would upload the run."""

from functools import partial
from typing import Any

from agents import run, tool
from agents.agent_tool_state import peek_agent_tool_run_result
from agents.exceptions import ToolTimeoutError, UserError
from agents.items import ToolApprovalItem
from agents.run_internal import tool_actions, tool_execution, turn_resolution
from agents.run_internal.run_steps import NextStepHandoff

from toolwatch.core.values import portable
from toolwatch.probe.adapters.hooks import Hooks, Invocation, Library
from toolwatch.probe.adapters.reports import FOR_APPROVAL, fail_current, pause, refuse, text_of
from toolwatch.probe.calls import ToolCall
from toolwatch.probe.replies import report_reply

_SOURCE = "openai_agents"
# The tools that are no function but run in this process: the action, its parameter, and the tool's field there.
_NATIVE_TOOLS = (
    ("ShellAction", "call", "shell_tool"),
    ("LocalShellAction", "call", "local_shell_tool"),
    ("ApplyPatchAction", "call", "apply_patch_tool"),
    ("CustomToolAction", "call", "custom_tool"),
    ("ComputerAction", "action", "computer_tool"),
)

LIBRARY = Library(
    "the OpenAI Agents SDK", "openai-agents", "agents", oldest="0.14", marker_module="agents.strict_schema"
)


def attach(hooks: Hooks) -> None:
    hooks.on(tool_execution._FunctionToolBatchExecutor, "_run_single_tool", before=_begin, after=_end)
    for action, parameter, field in _NATIVE_TOOLS:
        begin = partial(_begin_native, parameter, field)
        hooks.on(getattr(tool_actions, action), "execute", before=begin, after=_end_native)
    hooks.on(turn_resolution, "execute_handoffs", before=_begin_handoff, after=_end_handoff)
    hooks.on(turn_resolution, "_build_tool_not_found_output_items", before=_unknown_tools)
    hooks.on(run.AgentRunner, "run", after=lambda hooked: _answer(hooked.result))
    hooks.on(run, "start_streaming", after=lambda hooked: _answer(hooked["streamed_result"]))

    # Wherever the SDK turns a failure into text for the model. Past these points it looks like a success.
    for module in (tool, tool_execution):
        hooks.on(module, "maybe_invoke_function_tool_failure_error_function", before=_raised)
    for module in (tool_execution, tool_actions):
        hooks.on(module, "resolve_approval_rejection_message", after=_rejected)
    hooks.on(tool_execution, "_execute_tool_input_guardrails", after=_rejected)
    hooks.on(ToolTimeoutError, "__init__", after=lambda hooked: fail_current(hooked["self"], hooked["tool_name"]))
    hooks.on(tool_actions, "format_shell_error", before=lambda hooked: fail_current(hooked["error"]))


def _function_call(asked: Any, agent: Any) -> ToolCall:
    return ToolCall(asked.name, asked.arguments, id=asked.call_id, agent=agent.name, source=_SOURCE)


def _begin(hooked: Invocation) -> ToolCall:
    return _function_call(hooked["tool_call"], hooked["self"].public_agent)


def _end(hooked: Invocation) -> None:
    if isinstance(hooked.error, UserError):  # The SDK's envelope around what the tool raised.
        hooked.call.fail(hooked.error.__cause__ or hooked.error)
    elif not hooked.error:
        sub_run = peek_agent_tool_run_result(hooked["tool_call"], scope_id=hooked["self"].tool_state_scope_id)
        unapproved = isinstance(hooked.result, tool.FunctionToolResult) and hooked.result.run_item
        if isinstance(unapproved, ToolApprovalItem) or (sub_run and sub_run.interruptions):
            pause(hooked.call, FOR_APPROVAL)
        hooked.call.result = text_of(hooked.result)


def _raised(hooked: Invocation) -> None:
    fail_current(hooked["error"], hooked["function_tool"].name)


def _rejected(hooked: Invocation) -> None:
    if hooked.result is not None:
        fail_current(f"rejected: {hooked.result}")


def _unknown_tools(hooked: Invocation) -> None:
    for unknown in hooked["calls"]:
        refuse(_function_call(unknown.tool_call, hooked["agent"]), "no such tool")


def _begin_native(parameter: str, field: str, hooked: Invocation) -> ToolCall:
    asked = portable(hooked[parameter].tool_call)
    name, arguments = getattr(hooked[parameter], field).name, asked.get("action") or asked.get("operation")
    arguments = arguments or {key: asked[key] for key in ("input", "actions", "operations") if asked.get(key)}
    return ToolCall(name, arguments, id=asked.get("call_id"), agent=hooked["agent"].name, source=_SOURCE)


def _end_native(hooked: Invocation) -> None:
    if isinstance(hooked.result, ToolApprovalItem):
        pause(hooked.call, FOR_APPROVAL)
    elif not hooked.error:
        hooked.call.result = hooked.result.output
        told = portable(hooked.result.raw_item)
        commands = told["output"] if told["type"] == "shell_call_output" else []
        if told.get("status") == "failed" or any(command["outcome"].get("exit_code") != 0 for command in commands):
            hooked.call.fail(str(hooked.result.output))


def _begin_handoff(hooked: Invocation) -> ToolCall:
    return _function_call(hooked["run_handoffs"][0].tool_call, hooked["public_agent"])


def _end_handoff(hooked: Invocation) -> None:
    if hooked.error:
        return
    if isinstance(hooked.result.next_step, NextStepHandoff):
        hooked.call.result = f"handed to {hooked.result.next_step.new_agent.name}"
    else:
        hooked.call.fail(str(hooked.result.new_step_items[-1].output))


def _answer(result: Any) -> None:
    """The run's own output, not each agent's: an agent that an output guardrail consults speaks last."""
    if result is not None and result.final_output is not None:
        report_reply(result.final_output, result.last_agent.name)
