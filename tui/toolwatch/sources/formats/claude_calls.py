"""The calls in a Claude Code stream: their ids, their ends in the foreground and the background, and plans."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from toolwatch.core.events import StreamEvent, StreamEventType, payload
from toolwatch.core.values import as_number
from toolwatch.sources.formats.reader import Record
from toolwatch.sources.formats.transcript import MAIN, ForeignCall, plan, text_of


@dataclass
class _Call(ForeignCall):
    arguments: Record = field(default_factory=dict)
    timed: bool = False
    task: Record = field(default_factory=dict)
    """All that the `task_*` records have said of it."""
    launched: bool = False
    """Its result only said that it goes on in the background."""


class ClaudeCalls:
    """Takes the stream's own ids. One that comes again after its call has ended gets `#2`, `#3` and so on."""

    def __init__(self) -> None:
        self._open: dict[str, _Call] = {}
        self._uses: Counter[str] = Counter()
        self._steps: dict[str, tuple[str, str]] = {}

    def our_id(self, key: str) -> str:
        return f"{key}#{uses}" if (uses := self._uses[key]) > 1 else key

    def agent_of(self, record: Record) -> str:
        if not (parent := record.get("parent_tool_use_id")):
            return MAIN
        given = self._open[parent].arguments if parent in self._open else {}
        return str(record.get("subagent_type") or given.get("subagent_type") or "sub-agent")

    def announce(self, block: Record, record: Record) -> StreamEvent:
        return self._call(block, record).report(StreamEventType.DELTA_TOOL_CALL)

    def start(self, block: Record, record: Record, time: float | None) -> Iterator[StreamEvent]:
        call, parent = self._call(block, record), record.get("parent_tool_use_id")
        parent = self.our_id(parent) if parent else None
        call.arguments, call.timed = payload(block.get("input")), time is not None
        yield call.report(StreamEventType.TOOL_CALL_START, time, arguments=block.get("input"), parent_id=parent)
        if call.name == "TodoWrite" and isinstance(todos := call.arguments.get("todos"), list):
            steps = [(str(todo.get("content", "")), str(todo.get("status"))) for todo in map(payload, todos)]
            yield plan(parent or MAIN, {step[0]: step for step in steps})

    def end(self, block: Record, record: Record, time: float | None) -> Iterator[StreamEvent]:
        key, text = str(block["tool_use_id"]), text_of(block.get("content"))
        if key not in self._uses:  # The stream begins after the call did.
            self._call({"id": key}, record)
        if (call := self._open.get(key)) is None:
            return
        time, details = time if call.timed else None, payload(record.get("tool_use_result"))
        if error_code := payload(block.get("content")).get("error_code"):  # From a tool that the API runs itself.
            yield call.failure(error_code, time)
        elif block.get("is_error") or details.get("interrupted"):
            error = text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
            yield call.failure(error if block.get("is_error") else None, time)
        elif _goes_on(call, details):
            call.launched = True
            yield from self._settle(key)
            return
        else:
            if call.name == "Bash":
                yield from call.output(details.get("stdout", text), "stdout", time)
                yield from call.output(details.get("stderr", ""), "stderr", time)
            yield call.report(StreamEventType.TOOL_CALL_RESULT, time, result=text)
            yield from self._follow_tasks(call, details)
        del self._open[key]

    def task_changed(self, record: Record) -> Iterator[StreamEvent]:
        """Some records name the call, some only the task that it started."""
        task = record.get("task_id")
        owners = (key for key, call in self._open.items() if task and call.task.get("task_id") == task)
        key = record.get("tool_use_id") or next(owners, "")
        if (call := self._open.get(key)) is None:
            return
        if record["subtype"] == "task_progress":
            yield from call.output(record.get("summary") or record.get("description", ""))
        else:
            call.task |= record | payload(record.get("patch"))
            yield from self._settle(key)

    def abandon(self) -> Iterator[StreamEvent]:
        yield from (call.failure(None) for call in self._open.values())
        self._open, self._steps = {}, {}

    def _call(self, block: Record, record: Record) -> _Call:
        key = str(block["id"])
        if key not in self._open:
            self._uses[key] += 1
            self._open[key] = _Call(self.our_id(key), block.get("name"), self.agent_of(record))
        return self._open[key]

    def _settle(self, key: str) -> Iterator[StreamEvent]:
        """End a background call once its task has. A task that was killed may get no notification."""
        call = self._open[key]
        status, summary = call.task.get("status"), call.task.get("summary")
        if not call.launched or (call.task.get("subtype") != "task_notification" and status != "killed"):
            return
        end_ms = as_number(call.task.get("end_time"))
        time = end_ms / 1000 if end_ms and call.timed else None
        if status == "completed":
            yield call.report(StreamEventType.TOOL_CALL_RESULT, time, result=summary)
        else:
            yield call.failure((call.task.get("error") or summary or status) if status == "failed" else None, time)
        del self._open[key]

    def _follow_tasks(self, call: _Call, details: Record) -> Iterator[StreamEvent]:
        """`TaskCreate` and `TaskUpdate` change one step at a time, in a plan that all agents share."""
        if call.name == "TaskCreate" and (task := payload(details.get("task"))):
            self._steps[str(task.get("id"))] = (str(call.arguments.get("subject")), "pending")
        elif call.name == "TaskUpdate" and details.get("success", True):
            key = str(call.arguments.get("taskId"))
            subject, status = self._steps.get(key, (f"task {key}", "pending"))
            self._steps[key] = (call.arguments.get("subject", subject), call.arguments.get("status", status))
            yield plan(MAIN, self._steps)


def _goes_on(call: _Call, details: Record) -> bool:
    """Whether the call is in the background, and the stream will say how it ends."""
    if details.get("status") in ("async_launched", "remote_launched"):
        return True
    signs = call.task.get("is_backgrounded"), call.arguments.get("run_in_background"), details.get("backgroundTaskId")
    return bool(call.task) and details.get("status") != "completed" and any(signs)
