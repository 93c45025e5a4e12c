"""What a PraisonAI agent says, taken from what its methods return: its stream does not carry the text."""

from collections.abc import Generator
from contextlib import closing
from contextvars import ContextVar
from typing import Any

from toolwatch.probe.adapters.hooks import Hooks, Invocation
from toolwatch.probe.calls import ToolCall, current_call
from toolwatch.probe.replies import reply_end, report_reply, text_delta
from toolwatch.probe.viewer import viewer

_streaming: ContextVar[object] = ContextVar("toolwatch_praisonai_streaming", default=None)
_started_in: dict[int, ToolCall | None] = {}
"""By the agent's `id`. On a terminal `start` runs `chat` in a new thread, which would not know its call."""


def attach(hooks: Hooks, agent_class: type) -> None:
    hooks.on(agent_class, "chat", before=_rejoin_call, after=_report)
    hooks.on(agent_class, "achat", after=_report)
    hooks.on(agent_class, "start", before=_note_call, after=_follow_stream)
    hooks.on(agent_class, "iter_stream", after=_follow_stream)


def _note_call(hooked: Invocation) -> None:
    _started_in[id(hooked["self"])] = current_call()


def _rejoin_call(hooked: Invocation) -> None:
    if (call := _started_in.pop(id(hooked["self"]), None)) and current_call() is None:
        call.activate()


def _report(hooked: Invocation) -> None:
    agent = hooked["self"]
    if _streaming.get() is not agent:  # A stream that falls back on `chat` goes on to yield the same text.
        report_reply(hooked.result, agent.name)


def _follow_stream(hooked: Invocation) -> None:
    agent = hooked["self"]
    _started_in.pop(id(agent), None)
    if isinstance(hooked.result, Generator):
        hooked.result = _passed_on(hooked.result, agent, agent.name)


def _passed_on(pieces: Generator[Any, None, Any], agent: object, name: str) -> Generator[Any, None, Any]:
    try:
        with closing(pieces):
            while True:
                token = _streaming.set(agent)
                try:
                    piece = next(pieces)
                except StopIteration as end:
                    return end.value
                finally:
                    _streaming.reset(token)
                if isinstance(piece, str):
                    viewer.send(text_delta(piece, name))
                yield piece
    finally:
        viewer.send(reply_end(name))
