"""The failures that PraisonAI hands on as text. They are told by what led to the text, never by a word in it."""

import sys
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from toolwatch.core.feed.failures import failure_in
from toolwatch.probe.adapters.call_updates import refuse
from toolwatch.probe.calls.groups import current_agent
from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.values.json_data import as_text, portable

_REFUSALS = (
    "Execution of {tool} was blocked by security policy.",
    "Result of {tool} was blocked by security policy.",
    "Tool arguments rejected: ",
    "Tool execution interrupted by user guidance: ",
)
_BROKEN_JSON = "the arguments are not valid JSON"


@dataclass
class _Signs:
    """What happened during a call that its result will not show."""

    whole_result: object = None
    """As it was before PraisonAI turned a long, external or non-JSON result into text."""
    block_reasons: list[str] = field(default_factory=list)
    silent_agent: str | None = None
    """A sub-agent that gave no reply, which is how `chat` says that its model failed."""


_signs: ContextVar[_Signs | None] = ContextVar("toolwatch_praisonai_signs", default=None)


def attach(hooks: Hooks, agent_class: type) -> None:
    from praisonaiagents.hooks.runner import HookRunner  # type: ignore[import-untyped]

    hooks.on(HookRunner, "get_blocking_reason", after=_note_block)
    for method in ("chat", "achat"):
        hooks.on(agent_class, method, after=_note_reply)
    if hasattr(agent_class, "_apply_tool_result_guardrails"):  # Not in 1.5.
        hooks.on(agent_class, "_apply_tool_result_guardrails", after=_note_result)

    # A call with broken arguments never reaches `execute_tool`. Each way of running an agent drops it elsewhere.
    with hooks.optional() as part:
        part.after_import("praisonaiagents.llm.openai_client", _attach_to_openai_client)
    with hooks.optional() as part:
        part.on(sys.modules["praisonaiagents.agent.tool_execution"], "tool_parse_error_message", before=_refuse_named)
    with hooks.optional() as part:
        part.after_import("praisonaiagents.llm.llm", _attach_to_litellm_client)


def _attach_to_openai_client(hooks: Hooks) -> None:
    def refuse_if_broken(hooked: Invocation) -> None:
        name, _, call_id, error = hooked.result
        if error:
            refuse(new_call(name or "?", None, call_id, current_agent.get()), _BROKEN_JSON)

    hooks.on(
        sys.modules["praisonaiagents.llm.openai_client"], "_extract_tool_call_name_and_args", after=refuse_if_broken
    )


def _attach_to_litellm_client(hooks: Hooks) -> None:
    hooks.on(sys.modules["praisonaiagents.llm.llm"].LLM, "_tool_parse_error_message", before=_refuse_named)


def _refuse_named(hooked: Invocation) -> None:
    refuse(new_call(hooked["function_name"], None, hooked["tool_call_id"], current_agent.get()), _BROKEN_JSON)


def new_call(name: str, arguments: object, call_id: str | None, agent: str | None) -> ToolCall:
    return ToolCall(name, arguments, id=call_id, agent=agent, source="praisonai")


def collect_signs(hooked: Invocation) -> None:
    hooked.state = _Signs()
    hooked.set_variable(_signs, hooked.state)


def _note_result(hooked: Invocation) -> None:
    if signs := _signs.get():
        signs.whole_result = hooked.result


def _note_block(hooked: Invocation) -> None:
    if (signs := _signs.get()) and hooked.result:
        signs.block_reasons.append(hooked.result)


def _note_reply(hooked: Invocation) -> None:
    if signs := _signs.get():
        signs.silent_agent = hooked["self"].name if hooked.result is None else None


def judge(hooked: Invocation) -> None:
    """A result that says by its own shape that it is a failure is left to the viewer, as in any framework."""
    call, result, signs = hooked.call, hooked.result, hooked.state
    if error := hooked.error:
        # A `ToolExecutionError` stands in for the tool's own exception, and its traceback shows only PraisonAI.
        call.fail((type(error).__name__ == "ToolExecutionError" and getattr(error, "message", None)) or error)
        return
    if isinstance(result, dict) and isinstance(result.get("result"), str):  # The async path wraps text.
        result = result["result"]
    if signs.silent_agent and (result is None or str(result).endswith(f"{signs.silent_agent} response: None")):
        call.fail(f"{signs.silent_agent} gave no reply")
    elif isinstance(result, str):
        if result.startswith((*signs.block_reasons, *(refusal.format(tool=call.name) for refusal in _REFUSALS))):
            call.fail(result)
        elif not isinstance(whole := signs.whole_result, str):
            hooked.failure = _failure_of_tool_result(whole) or failure_in(portable(whole))
        call.errors_as_text = result.startswith("Error") and _is_from_mcp(hooked["self"].tools, call.name)
    else:
        hooked.failure = _failure_of_tool_result(result)


def _failure_of_tool_result(result: Any) -> str | None:
    return as_text(result.error or "failed") if type(result).__name__ == "ToolResult" and not result.success else None


def _is_from_mcp(tools: Any, name: str) -> bool:
    """PraisonAI's MCP client reports a dead server or a timeout only as text that begins `Error:`."""
    for tool in tools if isinstance(tools, list | tuple) else [tools]:
        if str(getattr(tool, "__module__", "")).startswith("praisonaiagents.mcp"):
            functions = tool if isinstance(tool, Iterable) else [tool]
            if any(getattr(function, "__name__", None) == name for function in functions):
                return True
    return False
