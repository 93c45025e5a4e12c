"""The messages that stream-json and transcripts have in common, with their blocks of text, calls and results."""

from toolwatch.protocol.events import StreamEvent, payload
from toolwatch.sources.formats.claude.calls import ClaudeCalls
from toolwatch.sources.formats.claude.replies import ClaudeReplies
from toolwatch.sources.formats.foreign_events import ForeignAgent
from toolwatch.sources.formats.format_reader import Record

ONLY_ON_DISK = frozenset({"parentUuid", "isSidechain", "sessionId"})
"""The fields that tell a transcript's line from a stream's."""
SYNTHETIC = "<synthetic>"
"""The model of a message that Claude Code wrote itself. It is no request."""

_PLAIN_BLOCKS = ("text", "thinking", "tool_use", "tool_result")


def blocks_of(message: Record) -> list[Record]:
    """Raises `ValueError` for calls in another agent's shape, so that the line is not passed over in silence."""
    content = message["content"]
    blocks: list[Record] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    for block in blocks:
        if (kind := block["type"]) not in _PLAIN_BLOCKS and "call" in kind.lower():
            raise ValueError(kind)
    if message.get("tool_calls"):
        raise ValueError("tool_calls")
    return blocks


class ClaudeMessages:
    def __init__(self, calls: ClaudeCalls) -> None:
        self.calls, self.replies = calls, ClaudeReplies()

    def assistant(
        self, message: Record, blocks: list[Record], agent: ForeignAgent, time: float | None
    ) -> list[StreamEvent]:
        """The events in one line of a reply."""
        events: list[StreamEvent] = []
        reply = self.replies.reply_to(message, agent, time, events)
        reply.count(message.get("usage"), message.get("stop_reason"), time)
        call_events: list[StreamEvent] = []
        for block in blocks:
            kind = block["type"]
            reply.thinking = kind.endswith("thinking")
            if kind.endswith("tool_use"):
                call_events += self.calls.start(block, agent, time)
                reply.add_call(self.calls.open[str(block["id"])], block.get("input"), time)
            elif kind.endswith("tool_result"):
                call_events += self.calls.end(block, {}, agent, time)
            elif text := block.get("text") or block.get("thinking"):
                events += reply.add_text(text, time)
        if call_events:  # The model is done, or nearly: the request must not seem to last as long as the tool.
            events += reply.close() + call_events
        elif message.get("stop_reason") == "end_turn" and not reply.thinking:
            events += reply.close()
        return events

    def results(
        self, blocks: list[Record], details: object, agent: ForeignAgent, time: float | None
    ) -> list[StreamEvent]:
        """The events in a user message's tool results."""
        events = self.replies.input_given(agent, time)
        for block in blocks:
            if block["type"].endswith("tool_result"):
                if call := self.calls.open.get(block["tool_use_id"]):
                    events += self.replies.close(call.id)
                events += self.calls.end(block, payload(details), agent, time)
        return events
