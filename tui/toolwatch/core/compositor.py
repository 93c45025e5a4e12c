"""The feed: one line per call, plan step or question, updated in place. `transition` holds all of its rules."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from toolwatch.core.events import PROGRESS, StreamEvent, StreamEventType, payload
from toolwatch.core.text import cut_at_word, keep_ends, last_line, one_line, plain
from toolwatch.core.values import as_text

RUNNING, DONE, ERROR = "running", "done", "error"
GLYPHS = {RUNNING: "⏳", DONE: "✓", ERROR: "✗"}
INTERRUPTED = "interrupted"
DASH = " — "
UNNAMED = "tool"

_TEXT_CHARS = 2_000
_SHORT_ERROR_LINES = 3
_CALL_STATES = {
    StreamEventType.TOOL_CALL_START: RUNNING,
    StreamEventType.DELTA_TOOL_CALL: RUNNING,
    StreamEventType.TOOL_PROGRESS: RUNNING,
    StreamEventType.TOOL_CALL_RESULT: DONE,
    StreamEventType.TOOL_CALL_END: DONE,
    StreamEventType.ERROR: ERROR,
}
_PLAN_STATES = {"in_progress": RUNNING, "completed": DONE, "done": DONE, "failed": ERROR, "cancelled": ERROR}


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
        """The tool's name, where the line has one."""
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
    transition(draft, type_of(event), event, correlation_id(event), len(lines))
    return list(draft.values())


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


def type_of(event: StreamEvent) -> Any:
    """An event's type as a key, also where the event and its enum are PraisonAI's own."""
    kind = event.type
    return kind if isinstance(kind, str) else as_text(getattr(kind, "value", None))


def correlation_id(event: StreamEvent) -> str | None:
    """Which call an event is about, if any."""
    call = event.tool_call
    if type(call) is dict and type(key := call.get("id")) is str and key:
        return key
    call, metadata = payload(call), payload(event.metadata)
    candidates = (
        *(call.get(name) for name in ("id", "call_id", "tool_call_id")),
        *(metadata.get(name) for name in ("id", "correlation_id", "step_id", "approval_id")),
        call.get("name"),
    )
    return next((text for key in candidates if key is not None and (text := as_text(key))), None)


def transition(lines: Lines, kind: Any, event: StreamEvent, key: str | None, serial: int) -> ProgressLine | None:
    """Apply an event to `lines`, a draft that the caller owns. Returns the one line that it is about, if any.

    `kind` and `key` are the event's `type_of` and `correlation_id`; `serial` seeds the id of a line that has none.
    """
    if state := _CALL_STATES.get(kind):
        if key is None:
            if kind not in (PROGRESS, StreamEventType.ERROR):
                return None
            key = _unused_id(lines, serial)
        line = lines[key] = _call_line(lines.get(key), key, kind, state, event)
        return line
    if kind in (StreamEventType.APPROVAL_REQUEST, StreamEventType.APPROVAL_RESULT):
        approval_id = payload(event.metadata).get("approval_id")
        key = as_text(approval_id) if approval_id is not None else f"approval:{key or ''}"
        line = lines[key] = _approval_line(lines.get(key), key, kind, event)
        return line
    if kind == StreamEventType.TODO_UPDATED:
        _follow_plan(lines, event)
    elif kind == StreamEventType.RUN_END:
        for line in [line for line in lines.values() if line.state == RUNNING]:
            text = f"{line.name or line.text}{DASH}{INTERRUPTED}"
            lines[line.id] = ProgressLine(line.id, line.kind, text, ERROR, line.name)
    return None


def with_output(line: ProgressLine, content: object) -> ProgressLine:
    """What progress does to a line that has its tool's name."""
    if line.state != RUNNING or not (detail := _progress_detail(content)):
        return line
    name = line.name
    return ProgressLine(line.id, line.kind, f"{name}{DASH}{detail}", RUNNING, name)


def _call_line(old: ProgressLine | None, key: str, kind: Any, state: str, event: StreamEvent) -> ProgressLine:
    if old and kind == PROGRESS and old.name:
        return with_output(old, event.content)
    if old and old.state != RUNNING and state != ERROR and state != old.state:
        return old
    if state == RUNNING:
        detail = _progress_detail(event.content) if kind == PROGRESS else ""
    else:
        detail = _result_detail(payload(event.tool_call)) if state == DONE else _error_detail(event)
    name = old and old.name
    if old and not detail and state == old.state:
        if name:
            return old
        detail = old.detail
    name = name or _tidy(payload(event.tool_call).get("name"))
    text = f"{name}{DASH}{detail}" if name and detail else name or detail or UNNAMED
    return ProgressLine(key, old.kind if old else "command-output" if kind == PROGRESS else "tool", text, state, name)


def _tidy(value: object) -> str:
    return "" if value is None else cut_at_word(one_line(as_text(value)[: 2 * _TEXT_CHARS]), _TEXT_CHARS)


def _progress_detail(content: object) -> str:
    if content is None:
        return ""
    if type(content) is str and len(content) <= _TEXT_CHARS and content.isprintable():
        return content.strip()
    return keep_ends(last_line(as_text(content)), _TEXT_CHARS)


def _result_detail(call: dict[str, Any]) -> str:
    return _tidy(call.get("result_summary")) or _tidy(call.get("summary")) or _tidy(call.get("result"))


def _error_detail(event: StreamEvent) -> str:
    """A long error says what went wrong in its first line or its last."""
    if payload(event.metadata).get("interrupted"):
        return ", ".join(filter(None, [INTERRUPTED, _tidy(event.error)]))
    said = [line for line in plain(error_of(event)).split("\n") if line.strip()]
    if len(said) > _SHORT_ERROR_LINES:
        said = [cut_at_word(said[0], 60), "…", said[-1]]
    return keep_ends(" ".join(map(str.strip, said)), _TEXT_CHARS)


def error_of(event: StreamEvent) -> str:
    error = event.content if event.error is None else event.error
    return "" if error is None else as_text(error)


def _approval_line(old: ProgressLine | None, key: str, kind: Any, event: StreamEvent) -> ProgressLine:
    state = RUNNING
    if kind == StreamEventType.APPROVAL_RESULT:
        state = DONE if payload(event.metadata).get("approved") else ERROR
    if old is None:
        return ProgressLine(key, "approval", _tidy(event.content) or "waiting for a person", state, "")
    if old.state == ERROR or state == RUNNING:
        return old
    return ProgressLine(key, old.kind, old.text, state, old.name)


def _follow_plan(lines: Lines, event: StreamEvent) -> None:
    """Each agent's plan lines are the items of its latest list that have been started."""
    todos = payload(event.metadata).get("todos")
    if not isinstance(todos, list | tuple):
        return
    prefix = f"plan:{_tidy(event.agent_id)}:"
    plan: Lines = {}
    for todo in map(payload, todos):
        if state := _PLAN_STATES.get(as_text(todo.get("status"))):
            task = _tidy(todo.get("task"))
            key = prefix + (_tidy(todo.get("id")) or task)
            plan[key] = ProgressLine(key, "plan", task or "step", state, "")
    for line in [line for line in lines.values() if line.kind == "plan"]:
        if line.id.startswith(prefix) and line.id not in plan:
            del lines[line.id]
    lines.update(plan)


def _unused_id(lines: Lines, serial: int) -> str:
    return next(key for number in itertools.count(serial) if (key := f"line:{number}") not in lines)
