"""CrewAI, hooked at its executors.

Its event bus calls handlers on another thread and reports a blocked call as finished, and `Tool.run` never sees a
cache hit, a blocked call or an unknown tool.
"""

from typing import Any
from weakref import WeakKeyDictionary

from toolwatch.probe.adapters.call_updates import fail_current
from toolwatch.probe.calls.groups import current_agent
from toolwatch.probe.calls.replies import report_reply
from toolwatch.probe.calls.tool_call import ToolCall, current_call
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.hooking.library import Library

LIBRARY = Library("CrewAI", "crewai", "crewai", oldest="1.15.44", marker_module="crewai.crew")

_SOURCE = "crewai"

# What each call's tool returned. The executor gives only its `str()`, in which a failure can no longer be recognised.
_returned: WeakKeyDictionary[ToolCall, object] = WeakKeyDictionary()


def attach(hooks: Hooks) -> None:
    from crewai import lite_agent
    from crewai.agents import agent_executor, step_executor
    from crewai.events.event_bus import CrewAIEventsBus
    from crewai.hooks import tool_hooks
    from crewai.tools.agent_tools.base_agent_tools import BaseAgentTool
    from crewai.tools.base_tool import BaseTool, Tool
    from crewai.tools.tool_usage import ToolUsage
    from crewai.utilities import agent_utils, tool_utils

    # A model calls tools natively or in text. CrewAI imports these functions by name, so each user of one is hooked.
    hooks.on(agent_executor.AgentExecutor, "_execute_single_native_tool_call", before=_begin_native, after=_end)
    hooks.on(step_executor, "execute_single_native_tool_call", before=_begin_native, after=_end)
    for module in (agent_executor, step_executor, lite_agent):
        hooks.on(module, "execute_tool_and_check_finality", before=_begin_text, after=_end)
    for tool in (BaseTool, Tool):
        for method in ("run", "arun"):
            hooks.on(tool, method, before=_begin_direct, after=_end_direct)

    # Wherever a failure becomes text for the model.
    for module in (agent_executor, agent_utils, tool_utils):
        hooks.on(module, "handle_tool_failure", before=_fail)
    hooks.on(tool_hooks, "dispatch", after=_after_tool_hooks)
    hooks.on(ToolUsage, "_check_tool_repeated_usage", after=_fail_if_repeated)
    hooks.on(BaseAgentTool, "_execute", after=_fail_if_delegation_failed)

    with hooks.optional() as detail:
        detail.on(CrewAIEventsBus, "emit", before=_report_answer)
    with hooks.optional() as detail:
        for method in ("invoke", "invoke_async"):
            detail.on(agent_executor.AgentExecutor, method, before=_name_agent)


def _role(agent: Any) -> str | None:
    return agent.role.strip() if agent else None  # A role from a YAML file ends with a newline.


def _begin_native(hooked: Invocation) -> ToolCall | None:
    from crewai.utilities.agent_utils import extract_tool_call_info

    if not (asked := extract_tool_call_info(hooked["tool_call"])):
        return None
    call_id, name, arguments = asked
    executor = hooked.get("self")
    agent = executor.agent if executor else hooked["agent"]
    return ToolCall(name, arguments, id=call_id, agent=_role(agent), source=_SOURCE)


def _begin_text(hooked: Invocation) -> ToolCall:
    from crewai.utilities.string_utils import sanitize_tool_name

    action = hooked["agent_action"]
    return ToolCall(sanitize_tool_name(action.tool), action.tool_input, agent=_role(hooked["agent"]), source=_SOURCE)


def _end(hooked: Invocation) -> None:
    if hooked.has_call and not hooked.error:
        hooked.call.result = _returned.pop(hooked.call, None)


def _begin_direct(hooked: Invocation) -> ToolCall:
    from crewai.utilities.string_utils import sanitize_tool_name

    tool, *positional = hooked.args
    arguments = hooked.kwargs | {"args": positional} if positional else hooked.kwargs
    return ToolCall(sanitize_tool_name(tool.name), arguments, source="crewai.direct")


def _end_direct(hooked: Invocation) -> None:
    from crewai.tools.tool_failure import ToolFailure

    if hooked.error:
        fail_current(hooked.error)  # Now, while there is a traceback: the executor keeps only the message.
    elif isinstance(hooked.result, ToolFailure):
        hooked.call.fail(hooked.result.message)


def _fail(hooked: Invocation) -> None:
    if hooked["failure"].reason != "repeated_call":  # That verdict is on the agent, after its call has ended.
        fail_current(hooked["failure"].message)


def _after_tool_hooks(hooked: Invocation) -> None:
    """The program's tool hooks are dispatched before and after every call, even if there are none."""
    _, context = hooked.args
    if hooked.error:
        fail_current(f"blocked by a hook: {hooked.error}")
    elif call := current_call():
        _returned[call] = context.raw_tool_result


def _fail_if_repeated(hooked: Invocation) -> None:
    if hooked.result:
        fail_current("not run: it repeats the previous call")


def _fail_if_delegation_failed(hooked: Invocation) -> None:
    if isinstance(hooked.result, str) and hooked.result.lstrip().startswith("Error executing "):
        fail_current(hooked.result.strip())


def _name_agent(hooked: Invocation) -> None:
    hooked.set_variable(current_agent, _role(hooked["self"].agent))


def _report_answer(hooked: Invocation) -> None:
    event = hooked["event"]
    if event.type in ("agent_execution_completed", "lite_agent_execution_completed"):
        report_reply(event.output, _role(hooked["source"]))
