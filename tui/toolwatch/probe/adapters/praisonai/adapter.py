"""PraisonAI. Its stream misses failures and async calls, so each call is taken at `Agent.execute_tool(_async)`."""

import inspect
import threading
from types import SimpleNamespace
from typing import Any, cast

from toolwatch.probe.adapters.praisonai import approvals, failures, replies
from toolwatch.probe.calls.replies import reply_end
from toolwatch.probe.calls.tool_call import ToolCall, current_call
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.hooking.library import Library
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol.events import PROGRESS, StreamEvent, StreamEventType, call_of
from toolwatch.protocol.payloads import TodoFields, TodosMetadata

LIBRARY = Library("PraisonAI", "praisonaiagents", "praisonaiagents", oldest="1.5")
_making_emitter = threading.Lock()  # An agent makes its emitter on first use, and parallel calls could make two.


def attach(hooks: Hooks) -> None:
    from praisonaiagents import Agent  # type: ignore[import-untyped]

    relaying = hooks.enter_context(Hooks())

    def begin(hooked: Invocation) -> ToolCall:
        agent, given_id = hooked["self"], hooked.get("tool_call_id")
        viewer.send(reply_end(agent.name))  # A stream runs the text before and after its calls together.
        call = failures.new_call(hooked["function_name"], hooked["arguments"], given_id, agent.name)
        call.start()
        failures.collect_signs(hooked)
        if viewer.watching:
            relaying.run(_relay, hooked, call)
        return call

    for name in ("execute_tool", "execute_tool_async"):
        hooks.on(Agent, name, before=begin, after=failures.judge)
    failures.attach(hooks, Agent)
    with hooks.optional() as part:
        part.after_import("praisonaiagents.lite", _attach_to_lite_agents)
    with hooks.optional() as part:
        if "execute_tool_async" not in inspect.unwrap(Agent._achat_completion).__code__.co_names:
            part.on(Agent, "_achat_completion", before=_watch_given_tools)
    with hooks.optional() as part:
        replies.attach(part, Agent)
    with hooks.optional() as part:
        approvals.attach(part)


def _watch_given_tools(hooked: Invocation) -> None:
    """In 1.5, `achat` calls the functions that it is given directly, so it is given hooked copies."""
    agent = hooked["self"].name

    def hooked_copy(tool: Any) -> Any:
        holder = SimpleNamespace(tool=tool)
        Hooks().on(holder, "tool", before=lambda it: failures.new_call(tool.__name__, it.kwargs, None, agent))
        return holder.tool

    hooked["tools"] = [hooked_copy(tool) if inspect.isroutine(tool) else tool for tool in hooked["tools"]]


def _attach_to_lite_agents(hooks: Hooks) -> None:
    from praisonaiagents.lite import LiteAgent  # type: ignore[import-untyped]

    def begin(hooked: Invocation) -> ToolCall:
        arguments = {name: value for name, value in hooked.kwargs.items() if name != "tool_name"}
        return failures.new_call(hooked["tool_name"], arguments, None, hooked["self"].name)

    def end(hooked: Invocation) -> None:
        if outcome := hooked.result:
            hooked.call.result = outcome.output
            hooked.failure = None if outcome.success else outcome.error or "failed"

    hooks.on(LiteAgent, "execute_tool", before=begin, after=end)


def _relay(hooked: Invocation, call: ToolCall) -> None:
    """Pass on, until the call ends, what its tool sends through PraisonAI's own channel."""
    agent = hooked["self"]
    # PraisonAI opens its channel only for a call with an id. 1.5 has neither, and the `KeyError` ends the relaying.
    tool_call_id = hooked["tool_call_id"] = hooked["tool_call_id"] or call.id

    def relay(event: Any) -> None:
        if call_of(event).get("id") != tool_call_id:
            return
        # Parallel calls may share an id, so the context decides. The shell tool's reader threads have none.
        inner = owner = current_call() or call
        while owner.id != call.id:
            if owner.parent is None:
                return
            owner = owner.parent
        kind = event.type.value
        if kind == PROGRESS:
            inner.progress(StreamEvent(PROGRESS, content=event.content, metadata=event.metadata))
        elif kind == StreamEventType.TODO_UPDATED:
            # The viewer reads them later, as they were.
            todos = TodosMetadata(todos=[cast(TodoFields, dict(todo)) for todo in event.metadata["todos"]])
            viewer.send(StreamEvent(StreamEventType.TODO_UPDATED, metadata=todos, agent_id=agent.name))

    with _making_emitter:
        emitter = agent.stream_emitter
    remove = emitter.remove_callback
    emitter.add_callback(relay)
    call.before_end.append(lambda _: remove(relay))
