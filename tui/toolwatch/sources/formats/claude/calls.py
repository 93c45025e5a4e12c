"""Claude Code's tool calls: their ids, their output, and their ends in the foreground and the background."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from toolwatch.core.feed.failures import failure_in
from toolwatch.protocol.events import StreamEvent, StreamEventType, payload
from toolwatch.sources.formats.claude.background import Task, launched_task, reported_task
from toolwatch.sources.formats.claude.plans import Plans
from toolwatch.sources.formats.foreign_events import MAIN, ForeignAgent, ForeignCall, text_of
from toolwatch.sources.formats.format_reader import Record

INTERRUPTED_BY_USER = "[Request interrupted by user"


@dataclass(slots=True)
class ClaudeCall(ForeignCall):
    arguments: Record = field(default_factory=dict)
    timed: bool = False
    shown: str = ""
    """The latest snapshot of a command's output that has been reported."""
    task: Task | None = None
    in_background: bool = False
    """Its result only said that it goes on, so it ends with its task."""


class ClaudeCalls:
    """Uses the file's own ids. One that comes again after its call has ended gets `#2`, `#3` and so on."""

    def __init__(self, tasks_are_announced: bool) -> None:
        self.open: dict[str, ClaudeCall] = {}
        self.uses: Counter[str] = Counter()
        self._tasks_are_announced = tasks_are_announced
        self._plans = Plans()

    def agent_of(self, key: str, name: object = None) -> ForeignAgent:
        """The sub-agent that the call `key` started."""
        arguments = self.open[key].arguments if key in self.open else {}
        return ForeignAgent(str(name or arguments.get("subagent_type") or "sub-agent"), self._our_id(key))

    def announce(self, block: Record, agent: ForeignAgent) -> StreamEvent:
        return self._call(block, agent).report(StreamEventType.DELTA_TOOL_CALL)

    def start(self, block: Record, agent: ForeignAgent, time: float | None) -> list[StreamEvent]:
        call = self._call(block, agent)
        call.arguments, call.timed = payload(block.get("input")), time is not None
        return [call.start(block.get("input"), time), *self._plans.after_start(call.name, call.arguments, agent)]

    def show_output(self, key: str, snapshot: str, time: float | None) -> Iterator[StreamEvent]:
        """Report what is new in a snapshot of a command's output, which holds all of it or only its last lines."""
        if call := self.open.get(key):
            snapshot = snapshot.rstrip("\n")
            yield from call.output(_new_part(call.shown, snapshot), time)
            call.shown = snapshot or call.shown

    def end(self, block: Record, details: Record, agent: ForeignAgent, time: float | None) -> Iterator[StreamEvent]:
        """`block` is the result that the model was given, and `details` what Claude Code keeps beside it."""
        key, content = str(block["tool_use_id"]), block.get("content")
        if key not in self.uses:  # The file begins after the call did.
            yield self._call({"id": key}, agent).start(None)
        if (call := self.open.get(key)) is None:
            return
        text, call_time = text_of(content), time if call.timed else None
        if details.get("interrupted") or text.startswith(INTERRUPTED_BY_USER):
            yield from self._stop(key, None, call_time)
        elif error := _error(block, text, details):
            yield from self._stop(key, error, call_time)
        elif task := launched_task(call.task, call.arguments, text, details, self._tasks_are_announced):
            call.task, call.in_background = task, True
            yield from self._end_with_task(key)
        else:
            if call.name == "Bash":
                yield from self.show_output(key, details.get("stdout", text), call_time)
                yield from call.output(details.get("stderr"), call_time, "stderr")
            del self.open[key]
            yield call.result(text, call_time)
            yield from self._plans.after_success(call.name, call.arguments, details)
            if task := reported_task(call.name, call.arguments, details, time):
                yield from self.task_changed(None, task)

    def task_changed(self, key: str | None, news: Task) -> Iterator[StreamEvent]:
        if key := self.owner(key, news.id):
            call = self.open[key]
            call.task = call.task.updated(news) if call.task else news
            yield from self._end_with_task(key)

    def owner(self, key: str | None, task_id: str | None) -> str | None:
        """The open call that a record is about. Some records name the call, some only the task that it started."""
        if key in self.open:
            return key
        owners = (key for key, call in self.open.items() if call.task and task_id and call.task.id == task_id)
        return next(owners, None)

    def interrupt(self, parent: str | None = MAIN.parent, time: float | None = None) -> Iterator[StreamEvent]:
        """Interrupt what one agent is waiting for. Its background work goes on."""
        for key, call in list(self.open.items()):
            if key in self.open and call.agent.parent == parent and not call.in_background:
                yield from self._stop(key, None, time if call.timed else None)

    def abandon(self) -> Iterator[StreamEvent]:
        """Another session begins."""
        yield from (call.interruption() for call in self.open.values())
        self.open, self._plans = {}, Plans()

    def _our_id(self, key: str) -> str:
        return f"{key}#{uses}" if (uses := self.uses[key]) > 1 else key

    def _call(self, block: Record, agent: ForeignAgent) -> ClaudeCall:
        key = str(block["id"])
        if key not in self.open:
            self.uses[key] += 1
            self.open[key] = ClaudeCall(self._our_id(key), block.get("name"), agent)
        return self.open[key]

    def _stop(self, key: str, error: str | None, time: float | None) -> Iterator[StreamEvent]:
        """End a call that failed or, with no `error`, was interrupted. Its sub-agent's calls end with it."""
        call = self.open.pop(key)
        yield from self.interrupt(call.id, time)
        yield call.interruption(time) if error is None else call.failure(error, time)

    def _end_with_task(self, key: str) -> Iterator[StreamEvent]:
        call = self.open[key]
        if not (call.in_background and (task := call.task) and task.over):
            return
        time = task.ended if call.timed else None
        if task.status == "completed":
            del self.open[key]
            yield call.result(task.summary, time)
        else:
            yield from self._stop(
                key, (task.error or task.summary or "failed") if task.status == "failed" else None, time
            )


def _error(block: Record, text: str, details: Record) -> str | None:
    if error_code := payload(block.get("content")).get("error_code"):  # From a tool that the API runs itself.
        return str(error_code)
    if block.get("is_error") in (True, "true"):
        return text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>") or "failed"
    return failure_in(details)


def _new_part(before: str, snapshot: str) -> str:
    if (at := snapshot.find(before)) >= 0:
        return snapshot[at + len(before) :].removeprefix("\n") if before else snapshot
    lines = before.split("\n")
    for first in range(max(len(lines) - 100, 1), len(lines)):
        if snapshot.startswith(overlap := "\n".join(lines[first:])):
            return snapshot[len(overlap) :].removeprefix("\n")
    return snapshot
