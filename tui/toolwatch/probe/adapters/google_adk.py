"""Google ADK. A plugin's callbacks never hear how an unknown or a paused call ends, so its callers are hooked."""

from typing import Any

from toolwatch.core.feed.failures import failure_in
from toolwatch.probe.adapters.call_updates import FOR_APPROVAL, fail_current, pause
from toolwatch.probe.calls.groups import current_agent
from toolwatch.probe.calls.replies import report_reply
from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.hooking.library import Library
from toolwatch.values.json_data import as_text, portable

LIBRARY = Library("Google ADK", "google-adk", "google.adk", oldest="2.17")

_SOURCE = "google_adk"
_FOR_CREDENTIALS = "waiting for credentials"
_FOR_A_RESULT = "waiting for a result from outside the run"
_STREAMING = {"status": "The function is running asynchronously and the results are pending."}
"""What ADK tells the model when a live session starts a streaming tool."""


def attach(hooks: Hooks) -> None:
    from google.adk.flows.llm_flows import base_llm_flow
    from google.adk.flows.llm_flows.tools import _caller, _live_caller
    from google.adk.plugins.plugin_manager import PluginManager
    from google.adk.workflow._tool_node import _ToolNode

    for caller in (_caller, _live_caller):  # Only a live session uses the tool thread pool.
        hooks.on(caller, "_execute_single_prepared_call", before=_begin, after=_end)
    hooks.on(_ToolNode, "_run_tool_with_plugin_callbacks", before=_begin_node, after=_end_node)
    # Past this point a callback may turn the error into an ordinary result.
    hooks.on(PluginManager, "run_on_tool_error_callback", before=lambda hooked: fail_current(hooked["error"]))

    with hooks.optional() as detail:
        detail.on(PluginManager, "run_on_event_callback", before=_report_answer)
    with hooks.optional() as detail:
        detail.on(base_llm_flow.BaseLlmFlow, "_call_llm_async", before=_name_agent)


def _begin(hooked: Invocation) -> ToolCall:
    asked = hooked["prepared_call"].function_call
    return ToolCall(asked.name, asked.args, id=asked.id, agent=hooked["agent"].name, source=_SOURCE)


def _end(hooked: Invocation) -> None:
    if hooked.error:
        return
    actions = hooked["prepared_call"].tool_context.actions
    if actions.requested_tool_confirmations:
        pause(hooked.call, FOR_APPROVAL)
    elif actions.requested_auth_configs:
        pause(hooked.call, _FOR_CREDENTIALS)
    elif hooked.result is None:  # A long-running tool, whose result the program will send later.
        pause(hooked.call, _FOR_A_RESULT)
    else:
        result = hooked.call.result = _unwrapped(hooked.result.get_function_responses()[0].response)
        is_interim = hooked["prepared_call"].tool.is_long_running or (type(result) is dict and result == _STREAMING)
        if is_interim and failure_in(portable(result)) is None:
            hooked.call.show(as_text(result))
            pause(hooked.call, _FOR_A_RESULT)


def _unwrapped(response: dict[str, Any]) -> object:
    """ADK puts a result that is not a dict under the key `result`."""
    return response["result"] if list(response) == ["result"] else response


def _begin_node(hooked: Invocation) -> ToolCall:
    return ToolCall(hooked["self"].tool.name, hooked["args"], source=_SOURCE)


def _end_node(hooked: Invocation) -> None:
    from google.adk.events.request_input import RequestInput
    from google.adk.workflow._tool_node import _AuthPending

    if isinstance(hooked.result, RequestInput):
        pause(hooked.call, FOR_APPROVAL)
    elif isinstance(hooked.result, _AuthPending):
        pause(hooked.call, _FOR_CREDENTIALS)


def _name_agent(hooked: Invocation) -> None:
    hooked.set_variable(current_agent, hooked["invocation_context"].agent.name)


def _report_answer(hooked: Invocation) -> None:
    event = hooked["event"]
    if event.author != "user" and event.content and event.is_final_response():
        report_reply("".join(part.text or "" for part in event.content.parts or () if not part.thought), event.author)
