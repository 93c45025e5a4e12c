"""Claude Code's model requests. One reply is written as several lines that share its `message.id`."""

from dataclasses import dataclass, field

from toolwatch.protocol.events import StreamEvent, payload
from toolwatch.protocol.payloads import AskedCallFields
from toolwatch.sources.formats.foreign_events import ForeignAgent, ForeignCall, ForeignRequest
from toolwatch.sources.formats.format_reader import Record
from toolwatch.sources.formats.numbers import number
from toolwatch.sources.model_apis.parsers.anthropic import read_usage

_MOST_CHARS_A_TOKEN = 8


@dataclass(slots=True)
class ClaudeReply(ForeignRequest):
    usage: Record = field(default_factory=dict)
    written: int = 0
    """The characters of its texts and of its calls' arguments. It matters only without a stop reason."""
    calls: list[AskedCallFields] = field(default_factory=list)
    texts: tuple[tuple[bool, int], ...] = ()
    """Whether each text is reasoning, and its hash, since a line may be written twice."""
    time: float | None = None
    """Of the latest line that added something."""
    changed: bool = True
    """Its end has not been reported, or has been reported with less than is known now."""
    thinking: bool = False
    """Its latest line is reasoning, so more must follow."""

    def count(self, usage: object, stop_reason: object, time: float | None) -> None:
        """Each line repeats the usage so far, or a part of it, so the largest figure is the true one."""
        if stop_reason and stop_reason != self.stop_reason:
            self.stop_reason, self.changed = stop_reason, True
        if usage == self.usage:
            return
        for name, value in payload(usage).items():
            if name.endswith("_tokens"):
                if (count := number(value)) is not None and count > self.usage.get(name, -1):
                    self.usage[name], self.changed, self.time = int(count), True, time
            elif value and value != self.usage.get(name):
                self.usage[name], self.changed = value, True

    def add_call(self, call: ForeignCall, arguments: object, time: float | None) -> None:
        self.calls.append({"id": call.id, "name": call.name or ""})
        self.written += 0 if self.stop_reason else len(str(arguments))
        self.changed, self.time = True, time

    def add_text(self, text: str, time: float | None) -> list[StreamEvent]:
        if (key := (self.thinking, hash(text))) in self.texts:
            return []
        events = []
        if any(reasoning == self.thinking for reasoning, _ in self.texts):  # An end keeps the two texts apart.
            events, text = self.close(), f"\n\n{text}"
        self.written += len(text)
        self.texts, self.changed, self.time = (*self.texts, key), True, time
        return [*events, self.piece(text, time, self.thinking)]

    def close(self) -> list[StreamEvent]:
        """Report its end. If a further line comes after all, closing it again restates the end."""
        if not self.changed:
            return []
        self.changed = False
        usage = read_usage(self.usage)
        # A line written before the model stopped may have the count of the reply's first moment, and no later one.
        if not self.stop_reason and (usage.output_tokens or 0) * _MOST_CHARS_A_TOKEN < self.written:
            usage.output_tokens = None
        usage.declined = self.stop_reason == "refusal" and not usage.output_tokens
        return self.end(self.time, self.calls, usage, "anthropic")


class ClaudeReplies:
    def __init__(self) -> None:
        self._by_id: dict[tuple[object, str | None], ClaudeReply] = {}
        self._latest: dict[str | None, dict[str, ClaudeReply]] = {}
        """By the agent's parent, and then its instance."""
        self._asked_at: dict[tuple[str | None, str], float | None] = {}
        self._used_ids: set[str] = set()

    def latest(self, agent: ForeignAgent) -> ClaudeReply | None:
        return self._latest.get(agent.parent, {}).get(agent.instance)

    def input_given(self, agent: ForeignAgent, time: float | None) -> list[StreamEvent]:
        """The agent got a prompt or a result. No line says when a request was sent, so the last of these stands in."""
        self._asked_at[agent.parent, agent.instance] = time
        return reply.close() if (reply := self.latest(agent)) else []

    def reply_to(
        self, message: Record, agent: ForeignAgent, time: float | None, events: list[StreamEvent]
    ) -> ClaudeReply:
        """The reply that a line belongs to. If it is a new one, its start is added to `events`."""
        message_id = message.get("id")
        if message_id and (reply := self._by_id.get((message_id, agent.parent))):
            return reply
        if previous := self.latest(agent):
            events += previous.close()
        request_id = str(message_id or "request")
        if request_id in self._used_ids:
            request_id = f"{request_id}#{len(self._used_ids) + 1}"
        self._used_ids.add(request_id)
        reply = ClaudeReply(request_id, agent, message.get("model"), message_id, time=time)
        self._by_id[message_id, agent.parent] = self._latest.setdefault(agent.parent, {})[agent.instance] = reply
        asked_at = self._asked_at.pop((agent.parent, agent.instance), None)
        events.append(reply.start(None if time is None else asked_at))
        return reply

    def close(self, parent: str | None) -> list[StreamEvent]:
        """End the replies of the agents that the call `parent` started; `None` is the main agent."""
        return [event for reply in self._latest.get(parent, {}).values() for event in reply.close()]

    def close_all(self, also_thinking: bool = True) -> list[StreamEvent]:
        replies = (reply for latest in self._latest.values() for reply in latest.values())
        return [event for reply in replies if also_thinking or not reply.thinking for event in reply.close()]

    def new_session(self) -> list[StreamEvent]:
        events = self.close_all()
        self._by_id, self._latest, self._asked_at = {}, {}, {}
        return events
