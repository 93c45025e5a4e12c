"""The calls of a run while a batch is folded: their life, their totals and their limits."""

import json
from itertools import islice
from typing import Any

from toolwatch.core.compositor import DONE, ERROR, INTERRUPTED, RUNNING, UNNAMED, ProgressLine, error_of
from toolwatch.core.events import StreamEvent, payload
from toolwatch.core.run import Call, Run, Timing
from toolwatch.core.text import keep_ends, one_line, plain
from toolwatch.core.values import RESULT_CHARS, as_text, portable, portable_arguments

_SLOWEST = 5
_SIGNATURES = 5_000
_RECENT_SUCCESSES = 100  # Held even when failures fill the limit: they are in the feed, and may be ended twice.
_TRIM_STEPS = (200, 20, 1, 0)
_canonical = json.JSONEncoder(sort_keys=True, check_circular=False).encode


class Ledger:
    """Changes a draft of a run. A call is copied the first time that a batch touches it, and only then."""

    def __init__(self, draft: Run) -> None:
        self.run = draft
        self._own: dict[str, Call] = {}
        limits = draft.limits
        self._call_lines, self._line_chars, self._output_bytes = (
            limits.call_lines,
            limits.line_chars,
            limits.output_bytes,
        )

    def edit(self, key: object) -> Call | None:
        if type(key) is not str:
            return None
        call = self._own.get(key)
        if call is None and (shared := self.run.calls.get(key)):
            call = self._own[key] = self.run.calls[key] = shared.copy()
        return call

    def call_for(self, line: ProgressLine, event: StreamEvent) -> Call:
        call = self.edit(line.id)
        if call is None:
            run = self.run
            call = Call(line.id, line.name or UNNAMED, run.total)
            run.calls[call.id] = self._own[call.id] = call
            run.running[call.id] = None
            run.latest_tool = call.name
            run.shape += 1
        if call.name is UNNAMED and line.name:
            call.name = line.name
        if call.agent is None and event.agent_id is not None:
            call.agent = one_line(as_text(event.agent_id))
            if call.agent not in self.run.agents and len(self.run.agents) < 2:
                self.run.agents |= {call.agent}
        return call

    def start(self, call: Call, given: dict[str, Any], now: float | None) -> None:
        if call.arguments is None and given.get("arguments") is not None:
            call.arguments = portable_arguments(given["arguments"])
            call.repeat = self._count_repeat(call)
        if call.state == RUNNING and not call.begun:
            parent = given.get("parent_id")
            call.parent = None if parent is None else as_text(parent)
            self._begin(call, now)

    def progress(self, call: Call, now: float | None, text: str | None, fraction: float | None, stderr: bool) -> None:
        if call.state == RUNNING:
            if not call.begun:
                self._begin(call, now)
            call.heard = now
            if fraction is not None and fraction != call.fraction:
                if now is not None and (call.fraction is None or fraction < call.fraction):
                    first = call.fraction is None and fraction > 0 and call.started is not None
                    call.pace = (call.started or 0.0, 0.0) if first else (now, fraction)
                call.fraction, call.advanced = fraction, now
        if text:
            run, output = self.run, call.output
            before = output.size
            output.add(text, stderr, self._call_lines, self._line_chars)
            run.output_bytes += output.size - before
            if run.output_bytes > self._output_bytes:
                self._trim_output()

    def succeed(self, call: Call, given: dict[str, Any], now: float | None) -> None:
        if call.failed:
            return
        self._late_arguments(call, given)
        if given.get("result") is not None:
            call.result = portable(given["result"], min(self.run.limits.line_chars, RESULT_CHARS))
        if call.state == RUNNING:
            self.finish(call, DONE, now)

    def fail(self, call: Call, event: StreamEvent, now: float | None) -> None:
        run, metadata = self.run, payload(event.metadata)
        self._late_arguments(call, payload(event.tool_call))
        if call.state != INTERRUPTED:
            call.error = self.held_text(error_of(event)) or call.error
            call.traceback = self.held_text(metadata.get("traceback")) or call.traceback
        if call.state == RUNNING:
            self.finish(call, INTERRUPTED if metadata.get("interrupted") else ERROR, now)
        elif call.state == DONE:
            call.state = ERROR
            run.done, run.errors, run.shape = run.done - 1, run.errors + 1, run.shape + 1
            run.successes.remove(call.id)
            run.failures.append(call.id)
            run.slowest = tuple(call.copy() if old.id == call.id else old for old in run.slowest)

    def finish(self, call: Call, state: str, now: float | None) -> None:
        run = self.run
        call.state, call.ended, call.end_number = state, now, run.total - len(run.running)
        del run.running[call.id]
        run.shape += 1
        if state == DONE:
            run.done += 1
            run.successes.append(call.id)
        else:
            run.errors += state == ERROR
            run.interrupted += state == INTERRUPTED
            run.failures.append(call.id)
        if call.begun:
            change = 0 if call.running_children else -1
            if parent := self._running_parent(call):
                parent.running_children -= 1
                change += not parent.running_children
                if state != INTERRUPTED:
                    parent.heard = now
                elif call.heard is not None and parent.heard is not None:
                    parent.heard = max(parent.heard, call.heard)
            self._set_working(change, now)
        self._rank(call)
        if len(run.successes) + len(run.failures) > run.limits.finished_calls:
            self._evict()

    def held_text(self, value: object, chars: int | None = None) -> str | None:
        return None if value is None else keep_ends(plain(as_text(value)), chars or self._line_chars)

    def _late_arguments(self, call: Call, given: dict[str, Any]) -> None:
        if call.arguments is None and given.get("arguments") is not None:
            call.arguments = portable_arguments(given["arguments"])

    def _begin(self, call: Call, now: float | None) -> None:
        call.begun, call.started, call.heard = True, now, now
        self.run.shape += 1
        change = 1
        if parent := self._running_parent(call):
            change = int(parent.running_children > 0)
            parent.running_children += 1
        elif call.parent in self.run.running:
            call.parent = None  # Itself, or a call that has not begun: no parent of this one.
        self._set_working(change, now)

    def _running_parent(self, call: Call) -> Call | None:
        parent = self.edit(call.parent) if call.parent in self.run.running else None
        return parent if parent and parent.begun and parent.number < call.number else None

    def _set_working(self, change: int, now: float | None) -> None:
        working, peak, tool_s, busy_s, since = self.run.timing
        if now is not None and since is not None:
            now = max(now, since)
            tool_s += working * (now - since)
            busy_s += now - since if working > 0 else 0.0
        working += change
        self.run.timing = Timing(working, max(peak, working), tool_s, busy_s, since if now is None else now)

    def _count_repeat(self, call: Call) -> int:
        seen = self.run.signatures
        signature = hash((call.name, _canonical(call.arguments)))
        count = seen[signature] = seen.pop(signature, 0) + 1
        if len(seen) > 2 * _SIGNATURES:
            self.run.signatures = dict(islice(seen.items(), _SIGNATURES, None))
        return count

    def _rank(self, call: Call) -> None:
        slowest, duration = self.run.slowest, call.duration
        if duration is not None and (len(slowest) < _SLOWEST or duration > (slowest[-1].duration or 0.0)):
            ranked = sorted((*slowest, call.copy()), key=lambda call: -(call.duration or 0.0))
            self.run.slowest = tuple(ranked[:_SLOWEST])

    def _evict(self) -> None:
        run = self.run
        spare = len(run.successes) > min(_RECENT_SUCCESSES, run.limits.finished_calls // 2)
        key = (run.successes if spare or not run.failures else run.failures).popleft()
        run.output_bytes -= run.calls.pop(key).output.size
        run.lines.pop(key, None)
        self._own.pop(key, None)

    def _trim_output(self) -> None:
        """Free a quarter of the budget, keeping the end of each output: from successes first, oldest first."""
        run = self.run
        for keep in _TRIM_STEPS:
            for key in (*run.successes, *run.failures, *run.running):
                if run.output_bytes <= run.limits.output_bytes * 3 // 4:
                    return
                if len(run.calls[key].output) > keep and (call := self.edit(key)):
                    run.output_bytes -= call.output.size
                    call.output.keep_last(keep)
                    run.output_bytes += call.output.size
