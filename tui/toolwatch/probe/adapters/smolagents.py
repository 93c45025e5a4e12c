"""smolagents. A `ToolCallingAgent` calls its tools itself; a `CodeAgent` runs code, and the tools nest under that."""

from typing import Any
from weakref import WeakKeyDictionary

from toolwatch.probe.adapters.call_updates import refuse
from toolwatch.probe.calls.groups import current_agent
from toolwatch.probe.calls.replies import report_reply
from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.hooking.library import Library

LIBRARY = Library("smolagents", "smolagents", "smolagents", oldest="1.22", marker_module="smolagents.agents")

_FINAL_ANSWER = "final_answer"  # The tool with which an agent answers. It has a row only if it fails.

# The calls of each agent's latest reply that have not begun. `execute_tool_call` is not told a call's id.
_waiting: WeakKeyDictionary[Any, list[Any]] = WeakKeyDictionary()


def attach(hooks: Hooks) -> None:
    from smolagents import agents, local_python_executor, remote_executors, tools

    hooks.on(agents.ToolCallingAgent, "execute_tool_call", before=_begin, after=_end)
    for executor in (local_python_executor.LocalPythonExecutor, remote_executors.RemotePythonExecutor):
        hooks.on(executor, "__call__", before=_begin_code, after=_end_code)
    # Code calls tools and managed agents directly.
    for tool in (tools.Tool, tools.PipelineTool, agents.MultiStepAgent):
        hooks.on(tool, "__call__", before=_begin_direct)

    with hooks.optional() as detail:
        detail.on(agents.ToolCallingAgent, "process_tool_calls", before=_remember_ids)
    with hooks.optional() as detail:
        detail.on(agents.MultiStepAgent, "_run_stream", before=_name_agent, each=_report_answer)


def _remember_ids(hooked: Invocation) -> None:
    _waiting[hooked["self"]] = list(hooked["chat_message"].tool_calls)


def _take_id(agent: Any, name: str, arguments: object) -> Any:
    waiting = _waiting.get(agent, [])
    for asked in tuple(waiting):
        # By identity, since a reply may hold the same call twice and each runs in its own thread.
        given = asked.function.arguments
        if asked.function.name == name and (given is arguments or not (given or arguments)):
            try:
                waiting.remove(asked)
            except ValueError:  # Another thread has just taken it.
                continue
            return asked.id
    return None


def _call(hooked: Invocation) -> ToolCall:
    agent, name, arguments = hooked["self"], hooked["tool_name"], hooked["arguments"]
    return ToolCall(name, arguments, id=_take_id(agent, name, arguments), agent=agent.name, source="smolagents")


def _begin(hooked: Invocation) -> ToolCall | None:
    return None if hooked["tool_name"] == _FINAL_ANSWER else _call(hooked)


def _end(hooked: Invocation) -> None:
    if not hooked.error:
        return
    error = hooked.error.__cause__ or hooked.error  # The outer one is advice for the model.
    if hooked.has_call:
        hooked.call.fail(error)
    else:
        refuse(_call(hooked), error)


def _begin_code(hooked: Invocation) -> ToolCall:
    code = {"code": hooked["code_action"]}
    return ToolCall("python_interpreter", code, agent=current_agent.get(), source="smolagents")


def _end_code(hooked: Invocation) -> None:
    """The interpreter keeps what the code prints, and gives it only at the end."""
    if hooked.error:
        printed = str(getattr(hooked["self"], "state", {}).get("_print_outputs", ""))
    else:
        printed, hooked.call.result = hooked.result.logs, hooked.result.output
    if printed:
        hooked.call.show(printed)


def _begin_direct(hooked: Invocation) -> ToolCall | None:
    tool, *positional = hooked.args
    if tool.name == _FINAL_ANSWER or not hasattr(tool, "inputs"):  # An agent has inputs only once it is managed.
        return None
    arguments = dict(zip(tool.inputs, positional, strict=False)) | hooked.kwargs
    arguments.pop("sanitize_inputs_outputs", None)
    return ToolCall(tool.name, arguments, source="smolagents.direct")


def _name_agent(hooked: Invocation) -> None:
    hooked.set_variable(current_agent, hooked["self"].name)


def _report_answer(hooked: Invocation) -> None:
    from smolagents.memory import FinalAnswerStep

    if isinstance(hooked.item, FinalAnswerStep):
        report_reply(hooked.item.output, hooked["self"].name)
