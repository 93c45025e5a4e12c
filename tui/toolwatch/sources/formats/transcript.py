"""What the readers of other agents' streams share: making events, unique call ids and the totals of a run."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from toolwatch.core.events import StreamEvent, StreamEventType, notice, payload
from toolwatch.core.values import as_number

MAIN = "main"
TOKENS = {"input_tokens": "input_tokens", "output_tokens": "output_tokens"}


def event(kind: StreamEventType, time: float | None = None, **fields: Any) -> StreamEvent:
    """An event with the file's time or none, never the time at which it was read."""
    return StreamEvent(kind, time, **fields)


def plan(agent: str, steps: dict[str, tuple[str, str]]) -> StreamEvent:
    """`steps` holds each step's task and status by its id."""
    todos = [{"id": key, "task": task, "status": status} for key, (task, status) in steps.items()]
    return event(StreamEventType.TODO_UPDATED, agent_id=agent, metadata={"todos": todos})


def text_of(content: object) -> str:
    """A tool's result, which is text or a list of blocks. A picture is named, not spelt out."""
    if isinstance(content, list):
        return "\n".join(map(text_of, content))
    if isinstance(content, dict):
        return str(content.get("text", f"[{content.get('type', 'data')}]"))
    return "" if content is None else str(content)


def figures(names: dict[str, str], *sources: object) -> dict[str, float]:
    """The numbers in `sources`, added up under the names that `names` gives for theirs."""
    sums: dict[str, float] = {}
    for source in map(payload, sources):
        for theirs, ours in names.items():
            if (number := as_number(source.get(theirs))) is not None:
                sums[ours] = sums.get(ours, 0) + number
    return sums


@dataclass
class ForeignCall:
    """Makes the events of one call."""

    id: str
    name: str | None
    agent: str = MAIN

    def report(self, kind: StreamEventType, time: float | None = None, **call: Any) -> StreamEvent:
        return event(kind, time, agent_id=self.agent, tool_call={"id": self.id, "name": self.name, **call})

    def output(self, text: str, stream: str = "stdout", time: float | None = None) -> Iterator[StreamEvent]:
        if text:
            progress = self.report(StreamEventType.TOOL_PROGRESS, time)
            progress.content, progress.metadata = text, {"stream": stream}
            yield progress

    def failure(self, error: str | None, time: float | None = None, **call: Any) -> StreamEvent:
        """With no `error`, the call was interrupted."""
        failure = self.report(StreamEventType.ERROR, time, **call)
        failure.error, failure.metadata = error, {"interrupted": True} if error is None else None
        return failure


class Totals:
    """Tokens, cost and time over all the turns and runs in a file."""

    def __init__(self) -> None:
        self._sums: Counter[str] = Counter()
        self._reported: dict[str, dict[str, float]] = {}

    def add(self, spent: dict[str, float]) -> None:
        self._sums.update(spent)

    def restate(self, session: str, so_far: dict[str, float]) -> None:
        """Take a session's running totals. If one went down, the count began again; a crash reports zeros."""
        before = self._reported.get(session, {})
        if before and not any(so_far.values()):
            return
        if any(number < before.get(name, 0) for name, number in so_far.items()):
            before = {}
        self.add({name: number - before.get(name, 0) for name, number in so_far.items()})
        self._reported[session] = so_far

    def run_end(self, mid_turn: bool) -> Iterator[StreamEvent]:
        metadata: dict[str, Any] = {name: round(total, 9) for name, total in self._sums.items()}
        if mid_turn:
            metadata["interrupted"] = True
            yield notice("The stream ends in the middle of a turn.")
        yield event(StreamEventType.RUN_END, metadata=metadata)
