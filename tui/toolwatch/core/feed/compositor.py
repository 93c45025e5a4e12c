"""The feed: one line per tool call, plan step or question, updated in place.

`merge_progress_line` and the fold apply the same rules, which are the functions here that change `Lines`.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from toolwatch.core.feed.details import DONE, ERROR, INTERRUPTED, RUNNING, outcome_of, progress_detail, to_display_line
from toolwatch.masking.masker import each_without_secrets
from toolwatch.protocol.checking import checked
from toolwatch.protocol.events import PROGRESS, StreamEvent, StreamEventType, call_of, metadata_of
from toolwatch.protocol.payloads import ApprovalMetadata, CorrelationMetadata, TodosMetadata
from toolwatch.values.json_data import as_text
from toolwatch.values.text import cut_at_word, one_line

GLYPHS = {RUNNING: "⏳", DONE: "✓", ERROR: "✗"}
DASH = " — "
UNNAMED = "tool"
CALL_STARTS = (StreamEventType.TOOL_CALL_START, StreamEventType.DELTA_TOOL_CALL)
CALL_ENDS = (StreamEventType.TOOL_CALL_RESULT, StreamEventType.TOOL_CALL_END, StreamEventType.ERROR)

_APPROVAL = "approval"
_PLAN_STATES: dict[object, str] = {
    "in_progress": RUNNING,
    "completed": DONE,
    "done": DONE,
    "failed": ERROR,
    "cancelled": ERROR,
}


@dataclass(slots=True)
class ProgressLine:
    """`kind` is `tool`, `plan`, `approval` or `command-output`; `state` is `running`, `done` or `error`."""

    id: str
    kind: str
    text: str
    state: str = RUNNING
    _name: str | None = field(default=None, compare=False, repr=False)

    @property
    def name(self) -> str:
        """The tool's name, if the line has one. For a line that a caller built, the name is read from `text`."""
        if self._name is not None:
            return self._name
        return self.text.partition(DASH)[0] if self.kind == "tool" or DASH in self.text else ""

    @property
    def detail(self) -> str:
        """The text after the tool's name."""
        return "" if self.text == UNNAMED else self.text[len(self.name) :].removeprefix(DASH)


Lines = dict[str, ProgressLine]


def merge_progress_line(lines: Sequence[ProgressLine], event: StreamEvent) -> list[ProgressLine]:
    """The lines after `event`, as a new list."""
    draft = {line.id: line for line in lines}
    if trusted := checked(event):
        _apply(draft, *each_without_secrets([trusted]))
    return list(draft.values())


def _apply(lines: Lines, event: StreamEvent) -> None:
    kind, key = event.type, correlation_id(event)
    if kind in CALL_STARTS:
        update_call_line(lines, key, event, RUNNING, "")
    elif kind is PROGRESS:
        update_call_line(lines, key, event, RUNNING, progress_detail(event.content))
    elif kind in CALL_ENDS:
        outcome = outcome_of(event)
        update_call_line(lines, key, event, outcome.state, outcome.detail)
    elif kind in (StreamEventType.APPROVAL_REQUEST, StreamEventType.APPROVAL_RESULT):
        update_question_line(lines, event)
    elif kind is StreamEventType.TODO_UPDATED:
        update_plan_lines(lines, event, [line.id for line in lines.values() if line.kind == "plan"])
    elif kind is StreamEventType.RUN_END:
        interrupt_lines(lines)


def render_progress(lines: Sequence[ProgressLine], *, max_lines: int = 8, max_line_chars: int = 120) -> str:
    """The last `max_lines` lines, each at most `max_line_chars` long with its glyph. 0 means no limit."""
    window = lines[-max_lines:] if max_lines > 0 else lines
    return "\n".join(render_line(line, max_line_chars) for line in window)


def render_line(line: ProgressLine, max_chars: int) -> str:
    glyph, text = GLYPHS.get(line.state, GLYPHS[RUNNING]), one_line(line.text)
    if max_chars > 0:
        text = cut_at_word(text, max_chars - 2)
    return f"{glyph} {text}".rstrip()


def status_line(tool: str) -> str:
    """The whole of the `line` style."""
    return f"🤔 Running {tool}..."


def correlation_id(event: StreamEvent) -> str | None:
    """Which call an event is about, if any."""
    call = call_of(event)
    if type(key := call.get("id")) is str and key:
        return key
    metadata = metadata_of(event, CorrelationMetadata)
    candidates = (
        *map(call.get, ("id", "call_id", "tool_call_id")),
        *map(metadata.get, ("id", "correlation_id", "step_id", "approval_id")),
        call.get("name"),
    )
    for candidate in candidates:
        if candidate is not None and (text := as_text(candidate)):
            return text
    return None


def question_id(event: StreamEvent) -> str:
    approval_id = metadata_of(event, ApprovalMetadata).get("approval_id")
    return f"{_APPROVAL}:{correlation_id(event) or ''}" if approval_id is None else approval_id


def update_call_line(lines: Lines, key: str | None, event: StreamEvent, state: str, detail: str) -> None:
    """An ended line never runs again, an error replaces a success, and a line keeps its tool's name."""
    if key is None:
        if event.type not in (PROGRESS, StreamEventType.ERROR):
            return
        key = next(key for number in itertools.count(len(lines)) if (key := f"line:{number}") not in lines)
    if state == INTERRUPTED:
        state = ERROR
    old = lines.get(key)
    if old and old.kind == _APPROVAL and event.type in CALL_STARTS:  # The question came first, under its call's id.
        moved = f"{_APPROVAL}:{key}"
        lines[moved], old = ProgressLine(moved, _APPROVAL, old.text, old.state, ""), None
        del lines[key]
    if old is None:
        kind, name = "command-output" if event.type is PROGRESS else "tool", ""
    else:
        kind, name = old.kind, old.name
        if state == old.state:
            if not detail and name:
                return
            detail = detail or old.detail
        elif old.state != RUNNING and state != ERROR:
            return
    name = name or to_display_line(call_of(event).get("name"))
    text = f"{name}{DASH}{detail}" if name and detail else name or detail or UNNAMED
    lines[key] = ProgressLine(key, kind, text, state, name)


def update_question_line(lines: Lines, event: StreamEvent) -> None:
    """A question that has its call's id gets a line of its own, so that the answer does not end the call."""
    key, metadata = question_id(event), metadata_of(event, ApprovalMetadata)
    if (key in lines and lines[key].kind != _APPROVAL) or f"{_APPROVAL}:{key}" in lines:
        key = f"{_APPROVAL}:{key}"
    state = RUNNING
    if event.type is StreamEventType.APPROVAL_RESULT:
        state = DONE if metadata.get("approved") else ERROR
    if (old := lines.get(key)) is None:
        lines[key] = ProgressLine(key, _APPROVAL, to_display_line(event.content) or "waiting for a person", state, "")
    elif old.state != ERROR and state != RUNNING:
        lines[key] = ProgressLine(key, old.kind, old.text, state, old.name)


def update_plan_lines(lines: Lines, event: StreamEvent, plan_ids: Sequence[str]) -> Sequence[str]:
    """Each agent's plan lines are the items of its latest list that have been started.

    Takes the ids of all plan lines and returns the new ones, so that a long feed need not be searched.
    """
    todos = metadata_of(event, TodosMetadata).get("todos")
    if todos is None:
        return plan_ids
    prefix = f"plan:{to_display_line(event.agent_id)}:"
    plan: Lines = {}
    for todo in todos:
        if state := _PLAN_STATES.get(todo.get("status")):
            task = to_display_line(todo.get("task"))
            key = prefix + (to_display_line(todo.get("id")) or task)
            plan[key] = ProgressLine(key, "plan", task or "step", state, "")
    for key in plan_ids:
        if key.startswith(prefix) and key not in plan:
            lines.pop(key, None)
    lines.update(plan)
    return (*(key for key in plan_ids if key in lines and key not in plan), *plan)


def interrupt_lines(lines: Lines) -> None:
    for line in [line for line in lines.values() if line.state == RUNNING]:
        text = f"{line.name or line.text}{DASH}{INTERRUPTED}"
        lines[line.id] = ProgressLine(line.id, line.kind, text, ERROR, line.name)
