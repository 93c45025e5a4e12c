"""LangChain and LangGraph. Every tool runs through `BaseTool.run` or `arun`, whatever callbacks are set."""

import sys
from typing import Any

from langchain_core.callbacks.manager import AsyncCallbackManagerForLLMRun, CallbackManagerForLLMRun
from langchain_core.messages import ToolMessage
from langchain_core.runnables import ensure_config
from langchain_core.tools import base

from toolwatch.core.values import as_text
from toolwatch.probe.adapters.hooks import Hooks, Invocation, Library
from toolwatch.probe.adapters.reports import fail_current, pause, refuse, text_of
from toolwatch.probe.calls import ToolCall
from toolwatch.probe.imports import after_import
from toolwatch.probe.replies import report_reply

_SOURCE = "langchain"
_TOOL_NODE = "langgraph.prebuilt.tool_node"

LIBRARY = Library("LangChain", "langchain-core", "langchain_core", oldest="0.3")


def attach(hooks: Hooks) -> None:
    for method in ("run", "arun"):
        hooks.on(base.BaseTool, method, before=_begin, after=_end)
    # Called without a call id, a tool returns a handled failure as a plain string.
    for handler in ("_handle_tool_error", "_handle_validation_error"):
        hooks.on(base, handler, before=lambda hooked: fail_current(hooked["e"]))
    for manager in (CallbackManagerForLLMRun, AsyncCallbackManagerForLLMRun):
        hooks.on(manager, "on_llm_end", before=_reply)

    def attach_to_graphs() -> None:
        with hooks.optional():
            hooks.on(sys.modules[_TOOL_NODE].ToolNode, "_validate_tool_call", after=_unknown_tool)

    hooks.enter_context(after_import({_TOOL_NODE: attach_to_graphs}))


def _agent(metadata: dict[str, Any] | None) -> str | None:
    return (metadata or {}).get("lc_agent_name")


def _begin(hooked: Invocation) -> ToolCall:
    tool, arguments = hooked["self"], hooked["tool_input"]
    # Injected arguments are the graph's state and stores, not what the model asked for.
    arguments = tool._filter_injected_args(arguments) if isinstance(arguments, dict) else {"input": arguments}
    return ToolCall(tool.name, arguments, id=hooked["tool_call_id"], agent=_agent(hooked["metadata"]), source=_SOURCE)


def _end(hooked: Invocation) -> None:
    errors = sys.modules.get("langgraph.errors")
    if errors and isinstance(hooked.error, errors.ParentCommand):  # A handoff to the graph above: the tool's job.
        hooked.call.succeed(hooked.error.args[0])
    elif errors and isinstance(hooked.error, errors.GraphBubbleUp):
        pause(hooked.call, "the graph was interrupted")
    elif message := _tool_message(hooked.result, hooked["tool_call_id"]):
        hooked.call.result = text_of(message.content)
        if message.status == "error":
            hooked.call.fail(as_text(hooked.call.result))


def _tool_message(output: Any, call_id: str | None) -> ToolMessage | None:
    """What the model will be told: the output itself, or a message in the `Command` that the tool returned."""
    for item in output if isinstance(output, list) else [output]:
        if isinstance(item, ToolMessage):
            return item
        update = getattr(item, "update", None)
        for message in update.get("messages", ()) if isinstance(update, dict) else ():
            if isinstance(message, ToolMessage) and message.tool_call_id == call_id:
                return message
    return None


def _unknown_tool(hooked: Invocation) -> None:
    if hooked.result is not None:
        asked, agent = hooked["call"], _agent(ensure_config().get("metadata"))
        call = ToolCall(asked["name"], asked["args"], id=asked["id"], agent=agent, source=_SOURCE)
        refuse(call, as_text(hooked.result.content))


def _reply(hooked: Invocation) -> None:
    for choices in hooked["response"].generations:
        if choices:
            report_reply(choices[0].text, _agent(hooked["self"].metadata))
