"""Claude Code's model requests. One reply is written as several lines that share its `message.id`."""

from dataclasses import dataclass, field

from toolwatch.core.events import StreamEvent
from toolwatch.sources.formats.agent_events import Agent, ForeignCall, ForeignRequest
from toolwatch.sources.formats.reader import Record


@dataclass(slots=True)
class Reply(ForeignRequest):
    tokens: dict[str, float] = field(default_factory=dict)
    calls: list[Record] = field(default_factory=list)
    texts: tuple[tuple[bool, int], ...] = ()
    """Whether each text is reasoning, and its hash, since a line may be written twice."""
    time: float | None = None
    """Of the latest line that added something."""
    changed: bool = True
    """Its end has not been reported, or has been reported with less than is known now."""
    thinking: bool = False
    """Its latest line is reasoning, so more must follow."""

    def count(self, tokens: dict[str, float], time: float | None) -> None:
        """Each line repeats the usage so far, so the largest figure is the true one."""
        for name, value in tokens.items():
            if value > self.tokens.get(name, -1):
                self.tokens[name], self.changed, self.time = value, True, time

    def add_call(self, call: ForeignCall, time: float | None) -> None:
        self.calls.append({"id": call.id, "name": call.name})
        self.changed, self.time = True, time

    def add_text(self, text: str, time: float | None) -> list[StreamEvent]:
        if (key := (self.thinking, hash(text))) in self.texts:
            return []
        events = []
        if any(reasoning == self.thinking for reasoning, _ in self.texts):  # An end keeps the two texts apart.
            events, text = self.close(), f"\n\n{text}"
        self.texts, self.changed, self.time = (*self.texts, key), True, time
        return [*events, self.piece(text, time, self.thinking)]

    def close(self) -> list[StreamEvent]:
        """Report its end. If a further line comes after all, closing it again restates the end."""
        if not self.changed:
            return []
        self.changed = False
        return [self.end(self.time, self.calls, self.tokens)]


class Replies:
    def __init__(self) -> None:
        self._by_id: dict[tuple[object, str | None], Reply] = {}
        self._latest: dict[str | None, Reply] = {}
        self._asked_at: dict[str | None, float | None] = {}
        self._used_ids: set[str] = set()

    def latest(self, agent: Agent) -> Reply | None:
        return self._latest.get(agent.parent)

    def input_given(self, agent: Agent, time: float | None) -> list[StreamEvent]:
        """The agent got a prompt or a result. No line says when a request was sent, so the last of these stands in."""
        self._asked_at[agent.parent] = time
        return self.close(agent.parent)

    def reply_to(self, message: Record, agent: Agent, time: float | None, events: list[StreamEvent]) -> Reply:
        """The reply that a line belongs to. If it is a new one, its start is added to `events`."""
        message_id = message.get("id")
        if message_id and (reply := self._by_id.get((message_id, agent.parent))):
            return reply
        events += self.close(agent.parent)
        request_id = str(message_id or "request")
        if request_id in self._used_ids:
            request_id = f"{request_id}#{len(self._used_ids) + 1}"
        self._used_ids.add(request_id)
        reply = self._by_id[message_id, agent.parent] = self._latest[agent.parent] = Reply(request_id, agent, time=time)
        asked_at = self._asked_at.pop(agent.parent, None)
        events.append(reply.start(None if time is None else asked_at, message.get("model")))
        return reply

    def close(self, parent: str | None) -> list[StreamEvent]:
        """End the reply of the agent that the call `parent` started; `None` is the main agent."""
        return reply.close() if (reply := self._latest.get(parent)) else []

    def close_all(self, also_thinking: bool = True) -> list[StreamEvent]:
        replies = (reply for reply in self._latest.values() if also_thinking or not reply.thinking)
        return [event for reply in replies for event in reply.close()]

    def new_session(self) -> list[StreamEvent]:
        events = self.close_all()
        self._by_id, self._latest, self._asked_at = {}, {}, {}
        return events
