"""The OpenAI Agents SDK, hooked at its run loop.

Its public `RunHooks` are not told of a failure, and its tracing, switched on, would upload the run.
"""

from contextvars import ContextVar
from functools import partial
from typing import Any

from toolwatch.probe.adapters.call_updates import FOR_APPROVAL, fail_current, pause, refuse, text_of
from toolwatch.probe.calls.groups import current_agent
from toolwatch.probe.calls.replies import report_reply
from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.hooking.library import Library
from toolwatch.values.json_data import portable

LIBRARY = Library("the OpenAI Agents SDK", "openai-agents", "agents", "0.14", marker_module="agents.strict_schema")
_SOURCE = "openai_agents"
# The tools that are no function but run in this process: the action, its parameter, and the tool's field there.
_NATIVE_TOOLS = (
    ("ShellAction", "call", "shell_tool"),
    ("LocalShellAction", "call", "local_shell_tool"),
    ("ApplyPatchAction", "call", "apply_patch_tool"),
    ("CustomToolAction", "call", "custom_tool"),
    ("ComputerAction", "action", "computer_tool"),
)
_error_texts: ContextVar[dict[str, BaseException] | None] = ContextVar("toolwatch_error_texts", default=None)
"""The errors that the SDK has turned into text during the current call, by that text."""


def attach(hooks: Hooks) -> None:
    from agents import ToolInputGuardrail, ToolOutputGuardrail, ToolTimeoutError, tool
    from agents.run_internal import tool_execution

    hooks.on(tool_execution._FunctionToolBatchExecutor, "_run_single_tool", before=_begin, after=_end)
    # Wherever the SDK turns a failure into text for the model. Past these points it looks like a success.
    for module in (tool, tool_execution):
        hooks.on(module, "maybe_invoke_function_tool_failure_error_function", after=_note_error_text)
    hooks.on(ToolTimeoutError, "__init__", after=lambda hooked: fail_current(hooked["self"], hooked["tool_name"]))
    for guardrail in (ToolInputGuardrail, ToolOutputGuardrail):
        hooks.on(guardrail, "run", after=_fail_if_rejected)

    # Each of these brings its own way to detect failure, so losing one loses its rows and falsifies none.
    for attach_part in (_attach_native_tools, _attach_handoffs, _attach_unknown_tools, _attach_answers, _attach_names):
        with hooks.optional() as part:
            attach_part(part)


def _attach_native_tools(hooks: Hooks) -> None:
    from agents.run_internal import tool_actions

    for action, parameter, field in _NATIVE_TOOLS:
        begin = partial(_begin_native, parameter, field)
        hooks.on(getattr(tool_actions, action), "execute", before=begin, after=_end_native)
    hooks.on(tool_actions, "format_shell_error", before=lambda hooked: fail_current(hooked["error"]))
    hooks.on(
        tool_actions, "resolve_approval_rejection_message", after=lambda it: fail_current(f"rejected: {it.result}")
    )


def _attach_handoffs(hooks: Hooks) -> None:
    from agents.run_internal import turn_resolution

    hooks.on(turn_resolution, "execute_handoffs", before=_begin_handoff, after=_end_handoff)


def _attach_unknown_tools(hooks: Hooks) -> None:
    from agents.run_internal import turn_resolution

    def refuse_all(hooked: Invocation) -> None:
        for unknown in hooked["calls"]:
            refuse(_function_call(unknown.tool_call, hooked["agent"]), "no such tool")

    hooks.on(turn_resolution, "_build_tool_not_found_output_items", before=refuse_all)


def _attach_answers(hooks: Hooks) -> None:
    from agents import run

    hooks.on(run.AgentRunner, "run", after=lambda hooked: _answer(hooked.result))
    hooks.on(run, "start_streaming", after=lambda hooked: _answer(hooked["streamed_result"]))


def _attach_names(hooks: Hooks) -> None:
    from agents import run
    from agents.run_internal import run_loop

    for module, turn in ((run, "run_single_turn"), (run_loop, "run_single_turn_streamed")):
        hooks.on(module, turn, before=lambda it: it.set_variable(current_agent, it["bindings"].public_agent.name))


def _function_call(asked: Any, agent: Any) -> ToolCall:
    return ToolCall(asked.name, asked.arguments, id=asked.call_id, agent=agent.name, source=_SOURCE)


def _begin(hooked: Invocation) -> ToolCall:
    hooked.state = {}
    hooked.set_variable(_error_texts, hooked.state)
    return _function_call(hooked["tool_call"], hooked["self"].public_agent)


def _note_error_text(hooked: Invocation) -> None:
    """A tool may run another inside itself. That one's failure is the call's too if its text is passed on."""
    fail_current(hooked["error"], hooked["function_tool"].name)
    if isinstance(hooked.result, str) and hooked.result and (error_texts := _error_texts.get()) is not None:
        error_texts[hooked.result] = hooked["error"]


def _fail_if_rejected(hooked: Invocation) -> None:
    if hooked.result and hooked.result.behavior["type"] == "reject_content":
        fail_current(f"rejected: {hooked.result.behavior['message']}")


def _end(hooked: Invocation) -> None:
    from agents import FunctionToolResult, ToolApprovalItem, UserError
    from agents.agent_tool_state import peek_agent_tool_run_result

    call, result = hooked.call, hooked.result
    if isinstance(hooked.error, UserError):  # The SDK's envelope around what the tool raised.
        call.fail(hooked.error.__cause__ or hooked.error)
    if hooked.error:
        return
    sub_run = peek_agent_tool_run_result(hooked["tool_call"], scope_id=hooked["self"].tool_state_scope_id)
    not_run = isinstance(result, FunctionToolResult)
    if (not_run and isinstance(result.run_item, ToolApprovalItem)) or (sub_run and sub_run.interruptions):
        pause(call, FOR_APPROVAL)
    elif not_run:
        call.fail(f"rejected: {result.output}")
    else:
        call.result = text_of(result)
        if isinstance(call.result, str):
            hooked.failure = next((error for text, error in hooked.state.items() if text in call.result), None)


def _begin_native(parameter: str, field: str, hooked: Invocation) -> ToolCall:
    asked = portable(hooked[parameter].tool_call)
    name, arguments = getattr(hooked[parameter], field).name, asked.get("action") or asked.get("operation")
    arguments = arguments or {key: asked[key] for key in ("input", "actions", "operations") if asked.get(key)}
    return ToolCall(name, arguments, id=asked.get("call_id"), agent=hooked["agent"].name, source=_SOURCE)


def _end_native(hooked: Invocation) -> None:
    if hooked.error:
        return
    if hooked.result.type == "tool_approval_item":
        pause(hooked.call, FOR_APPROVAL)
        return
    hooked.call.result = hooked.result.output
    told = portable(hooked.result.raw_item)
    commands = told["output"] if told["type"] == "shell_call_output" else []
    if told.get("status") == "failed" or any(command["outcome"].get("exit_code") != 0 for command in commands):
        hooked.call.fail(str(hooked.result.output))


def _begin_handoff(hooked: Invocation) -> ToolCall:
    first, *ignored = (_function_call(it.tool_call, hooked["public_agent"]) for it in hooked["run_handoffs"])
    first.start()
    for call in ignored:
        refuse(call, "ignored: only the first handoff of a turn is followed")
    return first


def _end_handoff(hooked: Invocation) -> None:
    if hooked.error:
        return
    if new_agent := getattr(hooked.result.next_step, "new_agent", None):
        hooked.call.result = f"handed to {new_agent.name}"
    else:
        hooked.call.fail(str(hooked.result.new_step_items[-1].output))


def _answer(result: Any) -> None:
    """The run's own output, not each agent's: an agent that an output guardrail consults speaks last."""
    if result is not None and result.final_output is not None:
        report_reply(result.final_output, result.last_agent.name)
