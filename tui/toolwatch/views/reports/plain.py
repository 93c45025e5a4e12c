"""`--ui plain`: a line as each call or request starts and ends, progress at a readable pace, and a sign of life."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from toolwatch.core.feed.compositor import CALL_ENDS, ProgressLine, correlation_id, question_id
from toolwatch.core.feed.config import StreamingConfig
from toolwatch.core.feed.details import RUNNING, to_display_line
from toolwatch.core.model.call import Call
from toolwatch.core.model.run import Run
from toolwatch.protocol.events import PROGRESS, StreamEvent, call_of, metadata_of
from toolwatch.protocol.events import StreamEventType as Type
from toolwatch.protocol.payloads import HeldMetadata, OutputMetadata, RequestMetadata, ShedMetadata
from toolwatch.values.text import last_line, safe_line_after, uncoloured
from toolwatch.views.reports import plain_lines
from toolwatch.views.wording import run_words, words

_PACE_S = 1.0
_UNFINISHED_LINE_S = 3.0  # A printed line is written when it ends. Only one that takes longer is also shown on the way.
_PROGRESS_LINES_PER_PACE = 10
_FIRST_SIGN_OF_LIFE_S = 5.0
_SLOWEST_SIGN_OF_LIFE_S = 30.0
_REQUEST_EVENTS = (Type.MODEL_REQUEST_START, Type.MODEL_REQUEST_END, Type.REQUEST_HELD)
_STARTS = (Type.TOOL_CALL_START, PROGRESS, Type.SUBPROCESS_START, Type.MODEL_REQUEST_START)
_ENDS = (*CALL_ENDS, Type.MODEL_REQUEST_END)


@dataclass
class _Batch:
    """The runs before and after a batch of events, and what has been written of the difference."""

    before: Run
    run: Run
    ended: set[str] = field(default_factory=set)
    plan_written: bool = False

    def has_unwritten_end(self, call: Call) -> bool:
        earlier = self.before.calls.get(call.id)
        return call.state != RUNNING and call.id not in self.ended and (earlier is None or earlier.state != call.state)


@dataclass
class _UnfinishedLine:
    """A printed line that is still being written, or redrawn as a progress bar is."""

    text: str = ""
    written: str = ""
    due: float | None = None


class PlainLog:
    """Turns each batch of checked events into lines.

    What the program printed is never paced, unless it was delivered: this log may be its only copy. `shared_streams`
    are those of "stdout" and "stderr" that the program writes to the same file as this log.
    """

    def __init__(self, config: StreamingConfig, shared_streams: Collection[str] = ()) -> None:
        self._config, self._shared_streams = config, shared_streams
        self._open: dict[str, float | None] = {}
        """The calls whose start has been written, and when their progress last was."""
        self._pending_progress: dict[str, str] = {}
        self._window_start, self._lines_in_window = 0.0, 0
        self._askers: dict[str, None] = {}
        """The requests whose calls may yet end as inferred rows, which no event announces."""
        self._stacks: dict[str, list[str]] = {}
        self._carried_codes: dict[str | None, str] = {}
        self._unfinished: dict[str | None, _UnfinishedLine] = {}
        """By call; `None` is the console."""
        self._program_is_mid_line = False
        """The program's last write to this log's file did not end its line."""
        self._last_written_at: float | None = None
        self._quiet_limit_s = _FIRST_SIGN_OF_LIFE_S

    def lines(self, before: Run, events: Sequence[StreamEvent], run: Run, now: float | None) -> list[str]:
        batch = _Batch(before, run)
        lines = [plain_lines.REPLAYING] if run.gate.replaying and not before.gate.replaying else []
        lines += (line for event in events for line in self._on_event(event, batch))
        if events:
            lines += self._inferred_ends(batch)
            self._askers = {key: None for key in self._askers if key in run.unanswered}
        for key in list(islice(self._pending_progress, 100)):
            lines += self._paced_progress(run, key, now)
        lines += self._slow_lines(run, now or 0.0)
        lines += (f"toolwatch: {notice}" for notice in run.notices if notice not in before.notices)
        if lines or self._last_written_at is None:
            self._last_written_at, self._quiet_limit_s = now, _FIRST_SIGN_OF_LIFE_S
        elif now is not None and now - self._last_written_at >= self._quiet_limit_s and not (run.over or run.questions):
            self._last_written_at, self._quiet_limit_s = now, min(2 * self._quiet_limit_s, _SLOWEST_SIGN_OF_LIFE_S)
            lines.append(plain_lines.sign_of_life(run, now))
        if lines and self._program_is_mid_line:
            self._program_is_mid_line = False
            return ["", *lines]
        return lines

    def _on_event(self, event: StreamEvent, batch: _Batch) -> Iterator[str]:
        kind, run = event.type, batch.run
        if kind is Type.MODEL_DELTA:
            return
        key = (
            metadata_of(event, RequestMetadata).get("request_id") if kind in _REQUEST_EVENTS else correlation_id(event)
        )
        call = run.calls.get(key or "")
        output = metadata_of(event, OutputMetadata)
        if call_of(event).get("inferred") and (call is None or output.get("printed")):
            return  # What an inferred call's subprocess prints also comes as the console's output.
        if call and kind in _STARTS and call.id not in self._open:
            yield from self._start(call, batch)
        if kind is PROGRESS or kind is Type.CONSOLE_OUTPUT:
            yield from self._on_output(event, run, call if kind is PROGRESS else None)
        elif call and kind in _ENDS:
            yield from self._end(call, batch)
        elif call and kind is Type.REQUEST_HELD:
            yield from plain_lines.hold_lines(call, metadata_of(event, HeldMetadata).get("held_for"))
        elif call and kind is Type.CALL_STACK:
            if call.id in self._open and (report := plain_lines.stack_report(call)) != self._stacks.get(call.id):
                self._stacks[call.id] = report
                yield from report
        elif kind is Type.RUN_END:
            yield from self._inferred_ends(batch)
            for key in [key for key in self._open if key in run.calls]:
                yield from self._end(run.calls[key], batch)
            yield from self._last_of_unfinished(None)
        elif kind is Type.APPROVAL_REQUEST:
            text = to_display_line(event.content) or "waiting for a person"
            question = ProgressLine(question_id(event), "approval", text)
            yield plain_lines.with_asides(question, ("waiting for an answer",), self._config)
        elif kind is Type.OUTPUT_SHED:
            yield f"toolwatch: {run_words.shed(metadata_of(event, ShedMetadata).get('count') or 0)}"
        elif kind is Type.TODO_UPDATED and not batch.plan_written:
            batch.plan_written = True
            for line in filter(None, map(run.lines.get, run.plan_ids)):
                if line != batch.before.lines.get(line.id):
                    yield plain_lines.with_asides(line, ("plan",), self._config)

    def _start(self, call: Call, batch: _Batch) -> Iterator[str]:
        earlier = batch.before.calls.get(call.id)
        if call.id in batch.ended or (earlier and ((earlier.begun and not call.inferred) or earlier.state != RUNNING)):
            return
        if call.request:
            yield from self._inferred_ends(batch, until=call.started)
        self._open[call.id] = None
        yield plain_lines.start_line(batch.run, call, self._config)

    def _end(self, call: Call, batch: _Batch) -> Iterator[str]:
        if call.request and call.request.asked:
            self._askers[call.id] = None
        if batch.has_unwritten_end(call):
            batch.ended.add(call.id)
            yield from self._last_of_unfinished(call)
            for held in (self._open, self._pending_progress, self._stacks, self._carried_codes):
                held.pop(call.id, None)
            yield plain_lines.end_line(batch.run, call, self._config)

    def _inferred_ends(self, batch: _Batch, until: float | None = None) -> Iterator[str]:
        """An inferred call gets no line until it has a subprocess or ends, since a log cannot take a guess back."""
        calls = batch.run.calls
        for key in list(self._askers):
            request = calls[key].request if key in calls else None
            rows = [row for asked in (request.asked if request else ()) if (row := calls.get(asked.row or ""))]
            if until is not None and any(row.inferred and (row.ended or 0.0) > until for row in rows):
                continue
            for row in rows:
                if row.inferred:
                    yield from self._end(row, batch)
            if key not in batch.run.unanswered:
                del self._askers[key]

    def _on_output(self, event: StreamEvent, run: Run, call: Call | None) -> Iterator[str]:
        metadata, text = metadata_of(event, OutputMetadata), event.content or ""
        delivered = metadata.get("delivered")
        if delivered and (metadata.get("stream") or "stdout") in self._shared_streams:
            self._program_is_mid_line = not text.endswith("\n")
        elif not delivered and (call is None or (metadata.get("printed") and ("\n" in text or text.endswith("\r")))):
            yield from self._printed(call, text)
        elif call and call.id in self._open:
            self._pending_progress[call.id] = text if text.strip() else self._pending_progress.get(call.id, "")
            now = None if event.timestamp is None else event.timestamp + (run.clock_shift or 0.0)
            yield from self._paced_progress(run, call.id, now, metadata.get("progress"))

    def _printed(self, call: Call | None, text: str) -> Iterator[str]:
        key = call.id if call else None
        if text.endswith("\r") and "\n" not in text:
            unfinished = self._unfinished.setdefault(key, _UnfinishedLine())
            unfinished.text = last_line(text) or unfinished.text
            return
        for raw in text.removesuffix("\n").split("\n"):
            line, carried = safe_line_after(self._carried_codes.pop(key, ""), raw)
            if carried:
                self._carried_codes[key] = carried
            line = uncoloured(line)
            if unfinished_before := self._unfinished.pop(key, None):
                line = line or unfinished_before.text
                if line and line.strip() == unfinished_before.written:
                    continue
            yield plain_lines.printed_line(call, line)

    def _slow_lines(self, run: Run, now: float) -> Iterator[str]:
        for key, line in self._unfinished.items():
            if line.due is None:
                line.due = now + _UNFINISHED_LINE_S
            elif now >= line.due and line.text != line.written:
                line.written, line.due = line.text, now + _UNFINISHED_LINE_S
                yield plain_lines.printed_line(run.calls.get(key or ""), line.text)

    def _last_of_unfinished(self, call: Call | None) -> Iterator[str]:
        line = self._unfinished.pop(call.id if call else None, None)
        if line and line.text != line.written:
            yield plain_lines.printed_line(call, line.text)

    def _paced_progress(self, run: Run, key: str, now: float | None, fraction: float | None = None) -> Iterator[str]:
        written_at, time = self._open.get(key), now or 0.0
        if written_at is not None and time - written_at < _PACE_S:
            return
        if time - self._window_start >= _PACE_S:
            self._window_start, self._lines_in_window = time, 0
        if now is not None and self._lines_in_window >= _PROGRESS_LINES_PER_PACE:
            return
        text, call = last_line(self._pending_progress.pop(key)), run.calls.get(key)
        if call is None or self._config.progress_style == "line":
            return
        percent = words.percent(call.fraction if fraction is None else fraction)
        if text or percent:
            self._open[key] = time
            self._lines_in_window += 1
            yield plain_lines.progress_line(call, text, percent, self._config)
