"""`rich.progress`. A task that is added inside a call moves the call's bar. Rich goes on drawing as it would."""

from time import perf_counter
from typing import Any

from toolwatch.probe.calls.tool_call import ToolCall, current_call
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.hooking.library import Library
from toolwatch.probe.progress.bars import Bar, CallBar

LIBRARY = Library("rich.progress", "rich", "rich", lost="Its bars do not move the bar of their call.")
_INTERVAL_S = 0.1


def attach(hooks: Hooks) -> None:
    from rich.progress import Progress

    by_call: dict[ToolCall, _CallTasks] = {}
    by_task: dict[tuple[object, int], _CallTasks] = {}

    def added(hooked: Invocation) -> None:
        progress = hooked["self"]
        if hooked.error or progress.disable or not (call := current_call()):
            return
        if call not in by_call:
            by_call[call] = _CallTasks(call)
            call.before_end.append(lambda call: hooks.run(finish, call))
        key = progress, hooked.result
        tasks = by_task[key] = by_call[call]
        tasks.all[key] = progress._tasks[hooked.result]
        tasks.report()

    def moved(hooked: Invocation) -> None:
        if tasks := by_task.get(key := (hooked["self"], hooked["task_id"])):
            tasks.report_if_due(tasks.all.get(key))

    def removed(hooked: Invocation) -> None:
        if tasks := by_task.pop(key := (hooked["self"], hooked["task_id"]), None):
            tasks.report()
            tasks.all.pop(key, None)

    def finish(call: ToolCall) -> None:
        if tasks := by_call.pop(call, None):
            tasks.report()
            for key in list(tasks.all):
                by_task.pop(key, None)

    hooks.on(Progress, "add_task", after=added)
    for method in ("update", "advance", "reset"):
        hooks.on(Progress, method, after=moved)
    hooks.on(Progress, "remove_task", before=removed)


class _CallTasks:
    """The tasks that one call has added, oldest first."""

    def __init__(self, call: ToolCall) -> None:
        self.all: dict[tuple[object, int], Any] = {}
        self._bar = CallBar(call)
        self._reported_at = 0.0

    def report_if_due(self, moved: Any) -> None:
        """A loop may advance a task a million times a second."""
        if perf_counter() - self._reported_at >= _INTERVAL_S or (moved and moved.completed == moved.total):
            self.report()

    def report(self) -> None:
        self._reported_at = perf_counter()
        tasks = list(self.all.values())
        if shown := [task for task in tasks if not task.finished] or tasks[-1:]:
            self._bar.show([Bar(task.completed, task.total, task.description) for task in shown])
