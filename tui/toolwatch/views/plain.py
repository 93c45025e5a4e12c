"""`--ui plain`: a line as each call starts and ends, progress at a readable pace, and a sign of life."""

from collections.abc import Iterator, Sequence
from itertools import islice

from toolwatch.core.compositor import (
    DASH,
    RUNNING,
    ProgressLine,
    correlation_id,
    render_line,
    status_line,
)
from toolwatch.core.config import StreamingConfig
from toolwatch.core.events import PROGRESS, StreamEvent, StreamEventType, payload
from toolwatch.core.notes import Notes, repetition
from toolwatch.core.run import Call, Run
from toolwatch.core.text import cut_at_word, last_line, safe_line_after, uncoloured
from toolwatch.core.timing import elapsed, wall_time
from toolwatch.core.values import as_fraction, as_number, as_text
from toolwatch.views import words

_PACE_S = 1.0
_PROGRESS_LINES_PER_PACE = 10
_FIRST_SIGN_OF_LIFE_S = 5.0
_SLOWEST_SIGN_OF_LIFE_S = 30.0
_CALLS_NAMED = 3
_STARTS = (StreamEventType.TOOL_CALL_START, PROGRESS)
_ENDS = (StreamEventType.TOOL_CALL_RESULT, StreamEventType.TOOL_CALL_END, StreamEventType.ERROR)


class PlainLog:
    """Turns each batch into lines. What the program printed is never paced: this log may be its only copy.

    `stdout_passes` says that standard output has reached its own file, and `same_file` that this log goes there too.
    """

    def __init__(self, config: StreamingConfig, stdout_passes: bool = False, same_file: bool = False) -> None:
        self._config, self._stdout_passes, self._same_file = config, stdout_passes, same_file
        self._open: dict[str, float | None] = {}
        """The calls whose start has been written, and when their progress last was."""
        self._unsaid: dict[str, str] = {}
        self._window: tuple[float, int] = (0.0, 0)
        self._carried: dict[str | None, str] = {}
        self._draft = self._draft_said = ""
        self._spoke: float | None = None
        self._patience = _FIRST_SIGN_OF_LIFE_S

    def lines(self, before: Run, batch: Sequence[StreamEvent], run: Run, now: float | None) -> list[str]:
        ended: set[tuple[str, str]] = set()
        lines = [line for event in batch for line in self._on_event(before, event, run, ended)]
        for key in list(islice(self._unsaid, 100)):
            lines += self._progress(run, key, now)
        if not batch and self._draft != self._draft_said:
            lines.append(draft := self._draft)
            self._draft_said = draft
        lines += (f"toolwatch: {notice}" for notice in run.notices if notice not in before.notices)
        if lines or self._spoke is None:
            self._spoke, self._patience = now, _FIRST_SIGN_OF_LIFE_S
        elif now is not None and now - self._spoke >= self._patience and not (run.over or run.questions):
            self._spoke, self._patience = now, min(2 * self._patience, _SLOWEST_SIGN_OF_LIFE_S)
            lines.append(_sign_of_life(run, Notes(run, now), now))
        return lines

    def _on_event(self, before: Run, event: StreamEvent, run: Run, ended: set[tuple[str, str]]) -> Iterator[str]:
        kind, key = event.type, correlation_id(event)
        call = run.calls.get(key) if key is not None else None
        earlier = before.calls.get(call.id) if call else None
        is_new = call and call.id not in self._open and not (earlier and (earlier.begun or earlier.state != RUNNING))
        if call and is_new and kind in _STARTS and (call.id, call.state) not in ended:
            self._open[call.id] = None
            yield self._start_line(run, call)
        if kind is PROGRESS or kind is StreamEventType.CONSOLE_OUTPUT:
            yield from self._on_output(event, run, call if kind is PROGRESS else None)
        elif call and kind in _ENDS:
            if (call.id, call.state) not in ended and (earlier is None or earlier.state != call.state):
                ended.add((call.id, call.state))
                yield self._end_line(run, call)
        elif kind is StreamEventType.RUN_END:
            yield from [self._end_line(run, run.calls[key]) for key in list(self._open) if key in run.calls]
        elif kind is StreamEventType.APPROVAL_REQUEST and (line := run.lines.get(key or "")):
            yield self._line(ProgressLine(line.id, line.kind, line.text), "waiting for an answer")
        elif kind is StreamEventType.OUTPUT_SHED:
            yield f"toolwatch: {words.shed(int(as_number(payload(event.metadata).get('count')) or 0))}"
        elif kind is StreamEventType.TODO_UPDATED and ("plan", "") not in ended:
            ended.add(("plan", ""))
            plan = (line for line in run.lines.values() if line.kind == "plan" and line != before.lines.get(line.id))
            yield from (self._line(line, "plan") for line in plan)

    def _on_output(self, event: StreamEvent, run: Run, call: Call | None) -> Iterator[str]:
        metadata, text = payload(event.metadata), "" if event.content is None else as_text(event.content)
        delivered = self._stdout_passes and metadata.get("printed") and metadata.get("stream") == "stdout"
        if delivered and (self._same_file or call is None):
            return
        if call is None and text.endswith("\r") and "\n" not in text:
            self._draft = last_line(text)
        elif call is None or (metadata.get("printed") and not delivered and "\n" in text):
            yield from self._verbatim(call, text)
        elif call.id in self._open:
            self._unsaid[call.id] = text if text.strip() else self._unsaid.get(call.id, "")
            yield from self._progress(run, call.id, as_number(event.timestamp), metadata.get("progress"))

    def _verbatim(self, call: Call | None, text: str) -> Iterator[str]:
        key = call.id if call else None
        for raw in text.removesuffix("\n").split("\n"):
            line, carried = safe_line_after(self._carried.pop(key, ""), raw)
            if carried:
                self._carried[key] = carried
            line = uncoloured(line)
            if call:
                yield f"   {call.name} │ {line}"
            else:
                line = line or self._draft
                if not line or line != self._draft_said:
                    yield line
                self._draft = self._draft_said = ""

    def _progress(self, run: Run, key: str, now: float | None, fraction: object = None) -> Iterator[str]:
        said_at, time = self._open.get(key), now or 0.0
        if said_at is not None and time - said_at < _PACE_S:
            return
        if time - self._window[0] >= _PACE_S:
            self._window = time, 0
        if now is not None and self._window[1] >= _PROGRESS_LINES_PER_PACE:
            return
        text, call = last_line(self._unsaid.pop(key)), run.calls.get(key)
        if call is None or self._config.progress_style == "line":
            return
        given = as_fraction(fraction)
        done = words.percent(call.fraction if given is None else given)
        if text or done:
            self._open[key], self._window = time, (self._window[0], self._window[1] + 1)
            line = ProgressLine(key, "tool", call.name + (text and DASH + text))
            yield _indent(run, call) + self._line(line, words.telling_argument(call), done)

    def _start_line(self, run: Run, call: Call) -> str:
        if self._config.progress_style == "line":
            return status_line(call.name)
        agent = call.agent if call.agent and len(run.agents) > 1 else ""
        line = ProgressLine(call.id, "tool", call.name, RUNNING)
        return _indent(run, call) + self._line(line, words.telling_argument(call), agent, repetition(call))

    def _end_line(self, run: Run, call: Call) -> str:
        self._open.pop(call.id, None)
        self._unsaid.pop(call.id, None)
        self._carried.pop(call.id, None)
        asides = words.telling_argument(call), words.duration(call.duration)
        return _indent(run, call) + self._line(
            run.lines.get(call.id) or ProgressLine(call.id, "tool", call.name, "error"), *asides
        )

    def _line(self, line: ProgressLine, *asides: str) -> str:
        """The feed's line, then what tells it from its siblings, together within the cap on a line."""
        cap = self._config.progress_max_line_chars
        aside = ", ".join(cut_at_word(aside, 40) for aside in asides if aside)
        if not aside or 0 < cap < 2 * len(aside) + 8:
            return render_line(line, cap)
        return f"{render_line(line, cap and cap - len(aside) - 4)}  ({aside})"


def _indent(run: Run, call: Call) -> str:
    return "  " * min(len(run.ancestors(call)), 8)


def _sign_of_life(run: Run, notes: Notes, now: float) -> str:
    if not run.running:
        return f"… {words.clock(wall_time(run, now))} no tool is running; waiting for the agent"
    calls = [run.calls[key] for key in islice(run.running, _CALLS_NAMED)]
    named = [
        " ".join([call.name, words.clock(elapsed(call, now)), *(f"({n})" for n in notes.on(call))]) for call in calls
    ]
    more = len(run.running) - len(calls)
    return f"… still running: {', '.join(named)}{f' and {more:,} more' if more else ''}"
