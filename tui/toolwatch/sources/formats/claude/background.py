"""Background work answers at once and ends later, as a task. These are the ways in which Claude Code tells of one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from toolwatch.protocol.events import payload
from toolwatch.sources.formats.format_reader import Record
from toolwatch.sources.formats.numbers import number

NOTIFICATION = "<task-notification>"

_ENDS = ("completed", "failed", "killed", "stopped")
_MAY_RUN_IN_FOREGROUND = (None, "local_bash", "local_agent")
_LAUNCH_TEXT = re.compile(r"Command running in background with ID: (\w+)|Async agent launched.*\nagentId: (\w+)")
_FIELD = re.compile(r"<(task-id|tool-use-id|status|summary|result)>(.*?)</\1>", re.DOTALL)


class Task(NamedTuple):
    id: str | None = None
    status: str | None = None
    over: bool = False
    ended: float | None = None
    summary: str | None = None
    error: str | None = None
    backgrounded: bool = False

    def updated(self, news: "Task") -> "Task":
        return Task(*(new or old for new, old in zip(news, self, strict=True)))  # type: ignore[arg-type]


def streamed_task(record: Record) -> Task:
    """From a `task_*` record of stream-json. A task that was killed may get no notification."""
    fields = record | payload(record.get("patch"))
    status, end_ms = fields.get("status"), number(fields.get("end_time"))
    return Task(
        id=fields.get("task_id"),
        status=status,
        over=record["subtype"] == "task_notification" or status == "killed",
        ended=end_ms / 1000 if end_ms else None,
        summary=fields.get("summary"),
        error=fields.get("error"),
        backgrounded=bool(fields.get("is_backgrounded")) or fields.get("task_type") not in _MAY_RUN_IN_FOREGROUND,
    )


def notified_tasks(text: str, time: float | None) -> Iterator[tuple[str | None, Task]]:
    """From a transcript's `<task-notification>` texts: each task that has ended, and its call's id if that is given."""
    for notification in text.split(NOTIFICATION)[1:]:
        fields = dict(reversed(_FIELD.findall(notification)))
        if (status := fields.get("status")) in _ENDS:
            summary = (status == "completed" and fields.get("result")) or fields.get("summary")
            yield fields.get("tool-use-id"), Task(fields.get("task-id"), status, True, time, summary)


def launched_task(known: Task | None, arguments: Record, text: str, details: Record, announced: bool) -> Task | None:
    """The task in which a call goes on, if its result says only that it was launched.

    Where tasks are `announced`, as in stream-json, nothing will report the end of a command that has none.
    """
    status = details.get("status")
    if status in ("async_launched", "remote_launched") or details.get("detachedToolCall"):
        return known or Task(details.get("agentId") or details.get("taskId"))
    task_id = details.get("backgroundTaskId") or ("timeoutMs" in details and details.get("taskId")) or None
    if announced:
        goes_on = (
            known and status != "completed" and (known.backgrounded or task_id or arguments.get("run_in_background"))
        )
        return known if goes_on else None
    if not details and (launch := _LAUNCH_TEXT.match(text)):  # A sub-agent's results have no details.
        task_id = launch[1] or launch[2]
    return (known or Task(task_id)) if task_id else None


def reported_task(tool: str | None, arguments: Record, details: Record, time: float | None) -> Task | None:
    """The task whose end this result reveals. A task that the model stopped or waited for may get no notification."""
    if tool not in ("TaskStop", "KillShell", "KillBash", "TaskOutput", "BashOutput"):
        return None
    task_id = arguments.get("task_id") or arguments.get("shell_id") or arguments.get("bash_id")
    task = payload(details.get("task")) or details
    status, code = task.get("status") if tool.endswith("Output") else "killed", number(task.get("exitCode"))
    if status not in _ENDS:
        return None
    if code and status != "killed":
        return Task(task_id, "failed", True, time, error=f"exit status {code}")
    return Task(task_id, status, True, time, task.get("output") or task.get("stdout"))
