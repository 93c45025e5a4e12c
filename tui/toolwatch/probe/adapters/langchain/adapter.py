"""LangChain and LangGraph. Every tool runs through `BaseTool.run` or `arun`, whatever callbacks are set.

In a graph the row is opened further out, by `ToolNode`, so that it also covers what middleware does to the call.
"""

import sys
from functools import lru_cache, partial
from typing import Any

from toolwatch.probe.adapters.call_updates import note_attempt, pause, refuse, text_of
from toolwatch.probe.adapters.langchain import progress
from toolwatch.probe.calls.groups import current_agent
from toolwatch.probe.calls.replies import report_reply
from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation, innermost
from toolwatch.probe.hooking.library import Library
from toolwatch.values.json_data import as_text

LIBRARY = Library("LangChain", "langchain-core", "langchain_core", oldest="0.3")
_SOURCE = "langchain"
_GRAPH_NODES, _AGENT_NODES = "langgraph.prebuilt.tool_node", "langchain.tools.tool_node"


def attach(hooks: Hooks) -> None:
    from langchain_core.callbacks import AsyncCallbackManagerForLLMRun, CallbackManagerForLLMRun
    from langchain_core.tools import base

    for method in ("run", "arun"):
        hooks.on(base.BaseTool, method, before=_begin_tool, after=_end_tool)
    # Called without a call id, a tool returns a handled failure as a plain string.
    for handler in ("_handle_tool_error", "_handle_validation_error"):
        hooks.on(base, handler, before=lambda hooked: note_attempt(hooked["e"]))
    for manager in (CallbackManagerForLLMRun, AsyncCallbackManagerForLLMRun):
        hooks.on(manager, "on_llm_end", before=_report_model_reply)
    hooks.after_import(_GRAPH_NODES, partial(_attach_to_node, _GRAPH_NODES, "ToolNode"))
    with hooks.optional() as detail:  # The first releases of langchain 1.0 have a copy of their own.
        detail.after_import(_AGENT_NODES, partial(_attach_to_node, _AGENT_NODES, "_ToolNode"))
    with hooks.optional() as detail:
        detail.after_import("langchain_core.language_models.chat_models", _attach_to_models)
    progress.attach(hooks)


def _attach_to_node(module: str, name: str, hooks: Hooks) -> None:
    node = getattr(sys.modules[module], name)
    if module == _AGENT_NODES and node.__module__ != module:  # Later releases only re-export LangGraph's.
        return
    for method in ("_run_one", "_arun_one"):
        hooks.on(node, method, before=_begin_in_graph, after=lambda hooked: _end(hooked, hooked["call"]["id"]))


def _attach_to_models(hooks: Hooks) -> None:
    from langchain_core.language_models.chat_models import BaseChatModel

    for method in ("generate", "agenerate"):
        hooks.on(BaseChatModel, method, before=lambda hooked: hooked.set_variable(current_agent, _running_agent()))


def _agent_in(metadata: dict[str, Any] | None) -> str | None:
    return metadata.get("lc_agent_name") if metadata else None


def _running_agent() -> str | None:
    config = sys.modules["langchain_core.runnables.config"].var_child_runnable_config.get()
    return _agent_in(config and config.get("metadata"))


def _begin_in_graph(hooked: Invocation) -> ToolCall:
    asked = hooked["call"]
    hooked.state = asked["name"], asked["id"]
    arguments = _without_injected(asked["args"], hooked["self"].tools_by_name.get(asked["name"]))
    return ToolCall(asked["name"], arguments, id=asked["id"], agent=_running_agent(), source=_SOURCE)


def _begin_tool(hooked: Invocation) -> ToolCall | None:
    tool, call_id = hooked["self"], hooked["tool_call_id"]
    if (outer := innermost.get()) and outer.state == (tool.name, call_id):  # An attempt at the graph's call.
        outer.failure = None
        return None
    arguments = _without_injected(hooked["tool_input"], tool)
    return ToolCall(tool.name, arguments, id=call_id, agent=_agent_in(hooked["metadata"]), source=_SOURCE)


def _without_injected(arguments: object, tool: Any) -> dict[str, Any]:
    """Injected arguments are the graph's state and stores, not what the model asked for."""
    if not isinstance(arguments, dict):
        return {"input": arguments}
    schema = tool and tool.args_schema  # A Pydantic class, or a JSON Schema.
    injected = {*getattr(tool, "_injected_args_keys", ()), *(_injected_in(schema) if isinstance(schema, type) else ())}
    return {name: value for name, value in arguments.items() if name not in injected}


@lru_cache(maxsize=256)
def _injected_in(schema: type) -> list[str]:
    marker = sys.modules["langchain_core.tools.base"].InjectedToolArg
    return [
        name
        for name, field in getattr(schema, "model_fields", {}).items()
        if any(issubclass(note if isinstance(note, type) else type(note), marker) for note in field.metadata)
    ]


def _end_tool(hooked: Invocation) -> None:
    if hooked.has_call:
        _end(hooked, hooked["tool_call_id"])
    elif hooked.error and not _is_graph_signal(hooked.error, "GraphBubbleUp", "GraphInterrupt"):
        note_attempt(hooked.error)


def _end(hooked: Invocation, call_id: str | None) -> None:
    if hooked.error is None:
        if message := _tool_message(hooked.result, call_id):
            hooked.call.result = text_of(message.get("content"))
            if message.get("status") == "error" and hooked.failure is None:
                hooked.failure = as_text(hooked.call.result)
    elif _is_graph_signal(hooked.error, "ParentCommand"):  # A handoff to the graph above, which is the tool's job.
        hooked.call.succeed(hooked.error.args[0])
    elif _is_graph_signal(hooked.error, "GraphBubbleUp", "GraphInterrupt"):
        pause(hooked.call, "the graph was interrupted")


def _is_graph_signal(error: BaseException, *names: str) -> bool:
    """LangGraph steers a graph by exceptions. Not every version has them all, and LangGraph may not be imported."""
    return isinstance(error, tuple(getattr(sys.modules.get("langgraph.errors"), name, ()) for name in names))


def _tool_message(output: Any, call_id: str | None) -> dict[str, Any] | None:
    """The fields of what the model will be told: the output itself, or a message in the `Command` that it is."""
    message_type = sys.modules["langchain_core.messages.tool"].ToolMessage
    for item in output if isinstance(output, list) else [output]:
        if isinstance(item, message_type):
            return dict(vars(item))
        for message in _messages_in_command(item):
            fields = vars(message) if isinstance(message, message_type) else message
            if isinstance(fields, dict) and fields.get("tool_call_id", ()) == call_id:
                return fields
    return None


def _messages_in_command(command: Any) -> list[Any]:
    command_type: Any = getattr(sys.modules.get("langgraph.types"), "Command", ())
    if not isinstance(command, command_type):
        return []
    # The state's key for messages is the program's choice.
    values = command.update.values() if isinstance(command.update, dict) else [command.update]
    return [message for value in values for message in (value if isinstance(value, list) else [value])]


def _report_model_reply(hooked: Invocation) -> None:
    agent = _agent_in(hooked["self"].metadata)
    for choices in hooked["response"].generations:
        for choice in choices[:1]:
            report_reply(choice.text, agent)
            # A call whose arguments are not JSON never reaches a tool.
            for asked in getattr(getattr(choice, "message", None), "invalid_tool_calls", ()):
                call = ToolCall(asked["name"] or "?", asked["args"], id=asked["id"], agent=agent, source=_SOURCE)
                refuse(call, asked.get("error") or "the arguments are not valid JSON")
