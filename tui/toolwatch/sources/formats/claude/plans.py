"""Claude Code's plans, which it keeps through tool calls."""

from toolwatch.protocol.events import StreamEvent, payload
from toolwatch.sources.formats.foreign_events import MAIN, ForeignAgent, plan
from toolwatch.sources.formats.format_reader import Record


class Plans:
    def __init__(self) -> None:
        self._tasks: dict[str, tuple[str, str]] = {}

    def after_start(self, tool: str | None, arguments: Record, agent: ForeignAgent) -> list[StreamEvent]:
        """`TodoWrite` replaces one agent's whole plan."""
        if tool != "TodoWrite" or not isinstance(todos := arguments.get("todos"), list):
            return []
        steps = [(str(todo.get("content", "")), str(todo.get("status"))) for todo in map(payload, todos)]
        return [plan(agent.parent or MAIN.name, {step[0]: step for step in steps})]

    def after_success(self, tool: str | None, arguments: Record, details: Record) -> list[StreamEvent]:
        """`TaskCreate` and `TaskUpdate` change one step at a time, in a plan that all agents share."""
        if tool == "TaskCreate" and (task := payload(details.get("task"))):
            self._tasks[str(task.get("id"))] = (str(arguments.get("subject")), "pending")
        elif tool == "TaskUpdate":
            key = str(arguments.get("taskId"))
            subject, status = self._tasks.get(key, (f"task {key}", "pending"))
            self._tasks[key] = (arguments.get("subject", subject), arguments.get("status", status))
            return [plan(MAIN.name, self._tasks)]
        return []
