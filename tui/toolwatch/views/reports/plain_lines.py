"""The wording of the plain view's lines. `plain.py` decides when each is written."""

from itertools import islice

from toolwatch.core.analysis.notes import (
    Notes,
    error_text,
    guessed_subprocess,
    inference,
    repetition,
    subprocess_label,
    truncation,
)
from toolwatch.core.analysis.timing import elapsed, wall_time
from toolwatch.core.analysis.waiting import HELD, PROMPT, RETRY, waiting_for
from toolwatch.core.feed.compositor import DASH, ProgressLine, render_line, status_line
from toolwatch.core.feed.config import StreamingConfig
from toolwatch.core.feed.details import ERROR, RUNNING
from toolwatch.core.model.call import Call
from toolwatch.core.model.gate import IN_FLIGHT, MISS
from toolwatch.core.model.run import Run
from toolwatch.core.model.time_totals import MODEL, TOOLS
from toolwatch.values.text import cut_at_word
from toolwatch.views.wording import call_words, gate_words, run_words, words

REPLAYING = f"toolwatch: model requests are answered from the recording; {gate_words.TOOLS_ARE_REAL}."
_CALLS_NAMED = 3
_DEEPEST_INDENT = 8


def start_line(run: Run, call: Call, config: StreamingConfig) -> str:
    if config.progress_style == "line":
        return f"🤔 Waiting for {call.name}..." if call.request else status_line(call.name)
    agent = call.agent if call.agent and len(run.agents) > 1 else ""
    asides = (
        call_words.telling_argument(call),
        agent,
        call_words.group(run, call),
        repetition(call),
        _attempt(run, call),
    )
    return _call_line(call, RUNNING, "", asides, config)


def progress_line(call: Call, text: str, percent: str, config: StreamingConfig) -> str:
    return _call_line(call, RUNNING, text, (call_words.telling_argument(call), percent), config)


def printed_line(call: Call | None, text: str) -> str:
    return f"   {call.name} │ {text}" if call else text


def end_line(run: Run, call: Call, config: StreamingConfig) -> str:
    asides = (
        call_words.telling_argument(call),
        call_words.group(run, call),
        call_words.request_usage(call),
        words.duration(call.duration),
        error_text(call),
        truncation(call),
        guessed_subprocess(call),
        inference(call),
    )
    return _call_line(call, ERROR if call.failed else call.state, call_words.outcome(call), asides, config)


def hold_lines(call: Call, reason: str | None) -> list[str]:
    """Waiting for the requests in flight is routine under a limit, so it gets no line."""
    if call.request is None or reason == IN_FLIGHT:
        return []
    diff = gate_words.diff_lines(call.request) if reason == MISS else []
    heading = f"{gate_words.HELD_GLYPH} {call_words.marked_name(call)}{DASH}{gate_words.hold(call.request, reason)}"
    return [_indent(call) + line for line in (heading, *(f"    {line}" for line in diff))]


def stack_report(call: Call) -> list[str]:
    if call.stack is None:
        return []
    waits = [f"waiting for {subprocess_label(process)}: {process.command}" for process in call.subprocesses]
    lines = [*call_words.stack_lines(call.stack, fold_libraries=True), *waits]
    return [f"{_indent(call)}… stack of {call_words.label(call)}:", *(f"{_indent(call)}    {line}" for line in lines)]


def sign_of_life(run: Run, now: float) -> str:
    wait, clock = waiting_for(run, now), words.clock(wall_time(run, now))
    if wait and wait.kind in (MODEL, RETRY, PROMPT, HELD):
        waiting = f"{clock} {run_words.waiting(run, now)}"
        return f"… {waiting}; {_still_running(run, now)}" if run.counts[RUNNING] else f"… {waiting}"
    if wait and wait.kind == TOOLS:
        return f"… {_still_running(run, now)}"
    return f"… {clock} no tool is running; waiting for the agent"


def with_asides(line: ProgressLine, asides: tuple[str, ...], config: StreamingConfig) -> str:
    """A line of the feed, then what tells it from its siblings, together within the cap on a line."""
    cap = config.progress_max_line_chars
    shown = [cut_at_word(aside, 40) for aside in asides if aside]
    while shown and 0 < cap < 3 * len(", ".join(shown)) // 2 + 8:
        del shown[0]  # The last ones qualify the mark and the time, so they are the last to go.
    aside = ", ".join(shown)
    return f"{render_line(line, cap and cap - len(aside) - 4)}  ({aside})" if aside else render_line(line, cap)


def _call_line(call: Call, state: str, detail: str, asides: tuple[str, ...], config: StreamingConfig) -> str:
    line = ProgressLine(call.id, "tool", call_words.marked_name(call) + (detail and DASH + detail), state)
    return _indent(call) + with_asides(line, asides, config)


def _attempt(run: Run, call: Call) -> str:
    if not call.request or call.request.attempt == 1:
        return ""
    failed = run.calls.get(call.request.previous or "")
    waited = words.duration(failed.request.retried_after_s) if failed and failed.request else ""
    return f"attempt {call.request.attempt}{waited and ' after '}{waited}"


def _still_running(run: Run, now: float) -> str:
    notes = Notes(run, now)
    tools = (run.calls[key] for key in run.running if key not in run.running_requests)
    named = [
        " ".join([call.name, words.clock(elapsed(call, now)), *(f"({note})" for note in notes.on(call))])
        for call in islice(tools, _CALLS_NAMED)
    ]
    more = run.counts[RUNNING] - len(named)
    return f"still running: {', '.join(named)}{f' and {more:,} more' if more else ''}"


def _indent(call: Call) -> str:
    return "  " * min(call.depth, _DEEPEST_INDENT)
