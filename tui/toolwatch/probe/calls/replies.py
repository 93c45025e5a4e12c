"""Reporting the model's text."""

from toolwatch.probe.calls.tool_call import current_call
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.protocol.payloads import AgentTextMetadata
from toolwatch.values.json_data import as_text


def _inside_call() -> AgentTextMetadata | None:
    call = current_call()
    return {"parent_id": call.id} if call else None


def text_delta(text: str, agent: str | None = None, *, reasoning: bool = False) -> StreamEvent:
    """A piece of a reply. Inside a call it is a sub-agent's, and so never the run's answer."""
    return StreamEvent(
        StreamEventType.DELTA_TEXT, content=text, metadata=_inside_call(), is_reasoning=reasoning, agent_id=agent
    )


def reply_end(agent: str | None = None) -> StreamEvent:
    return StreamEvent(StreamEventType.STREAM_END, metadata=_inside_call(), agent_id=agent)


def report_reply(reply: object, agent: str | None = None) -> None:
    """Tell the viewers a whole reply at once. An empty one is left out."""
    if reply is not None and (text := as_text(reply)):
        viewer.send(text_delta(text, agent))
        viewer.send(reply_end(agent))
