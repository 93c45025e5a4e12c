"""What a PraisonAI agent says, taken from what its methods return: its stream does not carry the text."""

from contextvars import ContextVar

from toolwatch.probe.calls.groups import current_agent
from toolwatch.probe.calls.replies import reply_end, report_reply, text_delta
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.link.viewer import viewer

_streaming: ContextVar[object] = ContextVar("toolwatch_praisonai_streaming", default=None)


def attach(hooks: Hooks, agent_class: type) -> None:
    for method in ("chat", "achat"):
        hooks.on(agent_class, method, before=_name_the_agent, after=_report)
    hooks.on(agent_class, "_start_stream", before=_begin_stream, each=_report_piece, after=_end_stream)


def _name_the_agent(hooked: Invocation) -> None:
    hooked.set_variable(current_agent, hooked["self"].name)


def _report(hooked: Invocation) -> None:
    agent = hooked["self"]
    if _streaming.get() is not agent:  # A stream that falls back on `chat` goes on to yield the same text.
        report_reply(hooked.result, agent.name)


def _begin_stream(hooked: Invocation) -> None:
    _name_the_agent(hooked)
    hooked.set_variable(_streaming, hooked["self"])


def _report_piece(hooked: Invocation) -> None:
    if isinstance(hooked.item, str):
        viewer.send(text_delta(hooked.item, hooked["self"].name))


def _end_stream(hooked: Invocation) -> None:
    viewer.send(reply_end(hooked["self"].name))
