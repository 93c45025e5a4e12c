"""PraisonAI. Its stream misses failures and async calls, so each call is taken at `Agent.execute_tool(_async)`."""

import threading
from typing import Any
from weakref import WeakKeyDictionary

from praisonaiagents import Agent  # type: ignore[import-untyped]

from toolwatch.core.checking import type_of
from toolwatch.core.events import PROGRESS, StreamEvent, StreamEventType, payload
from toolwatch.probe.adapters import praisonai_approvals, praisonai_replies
from toolwatch.probe.adapters.hooks import Hooks, Invocation, Library
from toolwatch.probe.adapters.praisonai_failures import failure_in, failure_of
from toolwatch.probe.calls import ToolCall, current_call
from toolwatch.probe.replies import reply_end
from toolwatch.probe.viewer import viewer

_uncut_results: WeakKeyDictionary[ToolCall, object] = WeakKeyDictionary()
_making_emitter = threading.Lock()  # An agent makes its emitter on first use, and parallel calls could make two.

LIBRARY = Library("PraisonAI", "praisonaiagents", "praisonaiagents", oldest="1.5")


def attach(hooks: Hooks) -> None:
    def begin(hooked: Invocation) -> ToolCall | None:
        if not viewer.watching:
            return None
        agent, given_id = hooked["self"], hooked["tool_call_id"]
        viewer.send(reply_end(agent.name))  # A stream runs the text before and after its calls together.
        call = ToolCall(hooked["function_name"], hooked["arguments"], id=given_id, agent=agent.name, source="praisonai")
        call.start()
        hooked["tool_call_id"] = given_id or call.id
        with hooks.optional():
            _relay(agent, call, hooked["tool_call_id"])
        return call

    for name in ("execute_tool", "execute_tool_async"):
        hooks.on(Agent, name, before=begin, after=_end)
    hooks.on(Agent, "_apply_tool_result_guardrails", after=_keep_result)
    praisonai_replies.attach(hooks, Agent)
    with hooks.optional():
        praisonai_approvals.attach(hooks)


def _keep_result(hooked: Invocation) -> None:
    """The last stop before PraisonAI turns a long, external or non-JSON result into text."""
    if call := current_call():
        _uncut_results[call] = hooked.result


def _end(hooked: Invocation) -> None:
    if not (row := current_call()):
        return
    call, uncut = hooked.call, _uncut_results.pop(row, None)
    failure = failure_of(hooked.error) if hooked.error else failure_in(hooked.result, call.name)
    match hooked.result:
        case str() | {"result": str()}:  # Perhaps made text, on the sync or on the async path.
            failure = failure or failure_in(uncut, call.name)
    if failure:
        call.fail(failure)


def _relay(agent: Any, call: ToolCall, tool_call_id: str) -> None:
    """Pass on, until the call ends, what its tool sends through PraisonAI's own channel."""

    def relay(event: Any) -> None:
        if payload(event.tool_call).get("id") != tool_call_id:
            return
        # Parallel calls may share an id, so the context decides. The shell tool's reader threads have none.
        inner = owner = current_call() or call
        while owner.id != call.id:
            if owner.parent is None:
                return
            owner = owner.parent
        kind = type_of(event)
        if kind == PROGRESS:
            inner.progress(StreamEvent(PROGRESS, content=event.content, metadata=event.metadata))
        elif kind == StreamEventType.TODO_UPDATED:
            todos = [dict(todo) for todo in event.metadata["todos"]]  # The viewer reads them later, as they were.
            viewer.send(StreamEvent(StreamEventType.TODO_UPDATED, metadata={"todos": todos}, agent_id=agent.name))

    with _making_emitter:
        emitter = agent.stream_emitter
    remove = emitter.remove_callback
    emitter.add_callback(relay)
    call.before_end.append(lambda _: remove(relay))
