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
from toolwatch.probe.adapters.hooks import Hooks, Seen
from toolwatch.probe.adapters.reports import FOR_APPROVAL, fail_current, pause, refuse, text_of
from toolwatch.probe.calls import ToolCall
from toolwatch.probe.patches import Patches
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


def attach(patches: Patches) -> None:
    hooks = Hooks(patches, "the OpenAI Agents SDK")
    hooks.on(tool_execution._FunctionToolBatchExecutor, "_run_single_tool", before=_begin, after=_end)
    for action, parameter, field in _NATIVE_TOOLS:
        begin = partial(_begin_native, parameter, field)
        hooks.on(getattr(tool_actions, action), "execute", before=begin, after=_end_native)
    hooks.on(turn_resolution, "execute_handoffs", before=_begin_handoff, after=_end_handoff)
    hooks.on(turn_resolution, "_build_tool_not_found_output_items", before=_unknown_tools)
    hooks.on(run.AgentRunner, "run", after=lambda seen: _answer(seen.result))
    hooks.on(run, "start_streaming", after=lambda seen: _answer(seen["streamed_result"]))

    # Wherever the SDK turns a failure into text for the model. Past these points it looks like a success.
    for module in (tool, tool_execution):
        hooks.on(module, "maybe_invoke_function_tool_failure_error_function", before=_raised)
    for module in (tool_execution, tool_actions):
        hooks.on(module, "resolve_approval_rejection_message", after=_rejected)
    hooks.on(tool_execution, "_execute_tool_input_guardrails", after=_rejected)
    hooks.on(ToolTimeoutError, "__init__", after=lambda seen: fail_current(seen["self"], seen["tool_name"]))
    hooks.on(tool_actions, "format_shell_error", before=lambda seen: fail_current(seen["error"]))


def _function_call(asked: Any, agent: Any) -> ToolCall:
    return ToolCall(asked.name, asked.arguments, id=asked.call_id, agent=agent.name, source=_SOURCE)


def _begin(seen: Seen) -> ToolCall:
    return _function_call(seen["tool_call"], seen["self"].public_agent)


def _end(seen: Seen) -> None:
    if isinstance(seen.error, UserError):  # The SDK's envelope around what the tool raised.
        seen.call.fail(seen.error.__cause__ or seen.error)
    elif not seen.error:
        sub_run = peek_agent_tool_run_result(seen["tool_call"], scope_id=seen["self"].tool_state_scope_id)
        unapproved = isinstance(seen.result, tool.FunctionToolResult) and seen.result.run_item
        if isinstance(unapproved, ToolApprovalItem) or (sub_run and sub_run.interruptions):
            pause(seen.call, FOR_APPROVAL)
        seen.call.result = text_of(seen.result)


def _raised(seen: Seen) -> None:
    fail_current(seen["error"], seen["function_tool"].name)


def _rejected(seen: Seen) -> None:
    if seen.result is not None:
        fail_current(f"rejected: {seen.result}")


def _unknown_tools(seen: Seen) -> None:
    for unknown in seen["calls"]:
        refuse(_function_call(unknown.tool_call, seen["agent"]), "no such tool")


def _begin_native(parameter: str, field: str, seen: Seen) -> ToolCall:
    asked = portable(seen[parameter].tool_call)
    name, arguments = getattr(seen[parameter], field).name, asked.get("action") or asked.get("operation")
    arguments = arguments or {key: asked[key] for key in ("input", "actions", "operations") if asked.get(key)}
    return ToolCall(name, arguments, id=asked.get("call_id"), agent=seen["agent"].name, source=_SOURCE)


def _end_native(seen: Seen) -> None:
    if isinstance(seen.result, ToolApprovalItem):
        pause(seen.call, FOR_APPROVAL)
    elif not seen.error:
        seen.call.result = seen.result.output
        told = portable(seen.result.raw_item)
        commands = told["output"] if told["type"] == "shell_call_output" else []
        if told.get("status") == "failed" or any(command["outcome"].get("exit_code") != 0 for command in commands):
            seen.call.fail(str(seen.result.output))


def _begin_handoff(seen: Seen) -> ToolCall:
    return _function_call(seen["run_handoffs"][0].tool_call, seen["public_agent"])


def _end_handoff(seen: Seen) -> None:
    if seen.error:
        return
    if isinstance(seen.result.next_step, NextStepHandoff):
        seen.call.result = f"handed to {seen.result.next_step.new_agent.name}"
    else:
        seen.call.fail(str(seen.result.new_step_items[-1].output))


def _answer(result: Any) -> None:
    """The run's own output, not each agent's: an agent that an output guardrail consults speaks last."""
    if result is not None and result.final_output is not None:
        report_reply(result.final_output, result.last_agent.name)
