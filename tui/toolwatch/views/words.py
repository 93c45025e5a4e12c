"""How every view words a time, a count or a call's arguments. All of it is plain text."""

import json
from typing import Any

from toolwatch.core.call import THINKING, WAITING, WRITING, WRITING_CALL, Call, Stack
from toolwatch.core.compositor import GLYPHS
from toolwatch.core.details import DONE, ERROR, INTERRUPTED, RUNNING
from toolwatch.core.run import Ending, Run
from toolwatch.core.statistics import Statistics, Usage
from toolwatch.core.stopwatch import MODEL, PERSON, STARTUP, TOOLS
from toolwatch.core.text import cut_at_word, one_line
from toolwatch.core.timing import time_split, tool_time, wall_time
from toolwatch.core.values import MASK, as_text
from toolwatch.core.waiting import PROMPT, RETRY, waiting_for

NO_CALLS = (
    "toolwatch sees the tools of LangChain, LangGraph, Pydantic AI, the OpenAI Agents SDK, PraisonAI, CrewAI,",
    "smolagents, Google ADK, Strands, LlamaIndex, Agno and MCP, and model requests made with the openai, anthropic,",
    "google-genai and ollama SDKs. For a loop of your own, put toolwatch's @tracked on each tool.",
)
REQUEST_GLYPH = "◆"
"""Stands before a model's name, to tell a request from a tool call."""
TIME_LABELS = ("start-up", "model", "tools", "waiting for a person", "other")
"""In the order of `TimeSplit`."""
STATISTICS_COLUMNS = ("calls", "failed", "total", "median", "slowest", "tokens", "cost")
STATE_GLYPHS = GLYPHS | {INTERRUPTED: GLYPHS[ERROR]}

_STATE_WORDS = {RUNNING: "running", DONE: "done", ERROR: "failed", INTERRUPTED: "interrupted"}
_PHASES = {WAITING: "waiting for the first token", THINKING: "thinking", WRITING: "writing"}
_EXCERPT_CHARS = 200
_TELLING = ("command", "cmd", "query", "pattern", "url", "file_path", "path", "file", "filename", "description", "name")


def clock(seconds: float | None) -> str:
    """`0:42` or `1:02:03`; nothing where the time is unknown."""
    if seconds is None:
        return ""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def duration(seconds: float | None) -> str:
    """`12 ms`, `4.2 s` or, from a minute, the clock."""
    if seconds is None or seconds >= 59.95:
        return clock(None if seconds is None else round(seconds))
    return f"{seconds * 1000:.0f} ms" if seconds < 0.0995 else f"{seconds:.1f} s"


def percent(fraction: float | None) -> str:
    """Rounded down, so that 100% means all."""
    return "" if fraction is None else f"{int(fraction * 100 + 1e-9)}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def counts(run: Run) -> dict[str, str]:
    """`12 done` and its like, by state, for each state that has calls."""
    return {state: f"{count:,} {_STATE_WORDS[state]}" for state, count in run.counts.items() if count}


def request_counts(run: Run) -> str:
    """`5 model requests (2 failed)`"""
    failed = f" ({run.failed_requests:,} failed)" if run.failed_requests else ""
    return counted(run.requests, "model request") + failed if run.requests else ""


def ending(run: Run) -> tuple[str, str]:
    """The state that a finished run is drawn in, and its words."""
    return ending_of(run.ending)


def ending_of(end: Ending) -> tuple[str, str]:
    code = f" with exit code {end.exit_code}" if end.exit_code else ""
    if end.error:
        return ERROR, f"Failed{code}"
    if end.cut_short or end.exit_code in (129, 130, 143) or (end.exit_code is None and end.interrupted):
        return INTERRUPTED, "Stopped before the end"
    return (ERROR, f"Ended{code}") if code else (DONE, "Finished")


def no_calls(run: Run) -> tuple[str, ...]:
    """The advice for a run with no rows."""
    return (run.no_probe,) if run.no_probe else NO_CALLS


def group(run: Run, call: Call) -> str:
    """Nothing where the run has only one group."""
    return (call.group or "") if len(run.groups) > 1 else ""


def telling_argument(call: Call) -> str:
    """The one argument that best tells this call from its siblings."""
    arguments = call.arguments
    if isinstance(arguments, dict):
        shown = [value for value in arguments.values() if value not in (MASK, None, "")]
        named = [arguments[name] for name in _TELLING if arguments.get(name) in shown]
        arguments = next(iter(named + [value for value in shown if isinstance(value, str)] + shown), None)
    return "" if arguments is None else one_line(as_text(arguments)[:200])


def marked_name(call: Call) -> str:
    return f"{REQUEST_GLYPH} {call.name}" if call.request else call.name


def label(call: Call) -> str:
    """`scan north`"""
    return f"{cut_at_word(marked_name(call), 60)} {cut_at_word(telling_argument(call), 40)}".rstrip()


def signature(call: Call) -> str:
    """`scan(shelf="north")`"""
    if isinstance(call.arguments, dict):
        inside = ", ".join(f"{name}={_literal(value)}" for name, value in call.arguments.items())
    else:
        inside = "" if call.arguments is None else _literal(call.arguments)
    return one_line(f"{call.name}({inside})")


def tokens(count: int | None) -> str:
    """`850`, `12.4k`, `480k` or `1.2M`"""
    if count is None or count < 1_000:
        return "" if count is None else str(count)
    if count < 999_500:
        return f"{count / 1e3:.1f}k" if count < 99_950 else f"{count / 1e3:.0f}k"
    return f"{count / 1e6:.1f}M"


def cost(usd: float | None) -> str:
    """`~$0.11`: a cost is always an estimate."""
    if usd is None:
        return ""
    if 0 < usd < 0.00005:
        return "<$0.0001"
    return f"~${usd:,.2f}" if usd >= 0.1 or usd == 0 else f"~${usd:.4f}"


def token_total(usage: Usage) -> str:
    """`48.0k`, or `≥48.0k` if some requests gave no count."""
    if usage.input_tokens is None and usage.output_tokens is None:
        return ""
    return ("≥" if usage.without_tokens else "") + tokens((usage.input_tokens or 0) + (usage.output_tokens or 0))


def cost_total(usage: Usage) -> str:
    """`~$0.11`, or `≥~$0.11` if some requests have no price."""
    return ("≥" if usage.without_cost and usage.cost_usd is not None else "") + cost(usage.cost_usd)


def usage_brief(usage: Usage) -> str:
    """`48.0k tokens · ~$0.11`, for a header."""
    total = token_total(usage)
    return " · ".join(filter(None, [total and f"{total} tokens", cost_total(usage)]))


def usage_totals(usage: Usage) -> list[tuple[str, str]]:
    """Tokens and cost in full, as labels and values."""
    rows = []
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    sent = "" if usage.input_tokens is None else f"{usage.input_tokens:,} in{cached}"
    received = "" if usage.output_tokens is None else f"{usage.output_tokens:,} out"
    if sent or received:
        rows.append(("tokens", ", ".join(filter(None, [sent, received, _lacking(usage.without_tokens)]))))
    elif usage.without_tokens:
        rows.append(("tokens", "unknown"))
    if usage.cost_usd is not None:
        rows.append(
            ("cost", ", ".join(filter(None, [f"{cost(usage.cost_usd)} estimated", _lacking(usage.without_cost)])))
        )
    return rows


def _lacking(requests: int) -> str:
    return f"not counting {counted(requests, 'request')}" if requests else ""


def phase(call: Call) -> str:
    """What a running request is doing."""
    request = call.request
    if request is None:
        return ""
    if request.phase == WRITING_CALL:
        return f"writing a call to {request.writing_call}"
    return _PHASES[request.phase] if request.stream or request.phase != WAITING else "waiting for the reply"


def request_detail(call: Call) -> str:
    """A request's one line: its phase and latest words, what it answered, or its error and the wait that followed."""
    request = call.request
    if request is None:
        return call.detail
    if call.state == RUNNING:
        if request.phase == WRITING and (latest := one_line(request.streamed_text.tail(_EXCERPT_CHARS // 4))):
            return f'writing "{"…" if request.streamed_text.written > _EXCERPT_CHARS // 4 else ""}{latest}"'
        return phase(call)
    if request.retried_after_s is not None:
        return f"{cut_at_word(request_problem(call), 60)}; tried again after {duration(request.retried_after_s)}"
    if call.state == DONE and not request.asked:
        opening = cut_at_word(one_line(request.streamed_text.head(2 * _EXCERPT_CHARS)), _EXCERPT_CHARS)
        return f'"{opening}"' if opening else outcome(call)
    return outcome(call)


def outcome(call: Call) -> str:
    """How a call or a request ended. A model's text is left out, for a view that goes on to print the answer."""
    request = call.request
    if request is None:
        return call.detail
    if call.failed:
        if request.retry_after_s is None:
            return request_problem(call)
        return f"{cut_at_word(request_problem(call), 60)}; asked to wait {duration(request.retry_after_s)}"
    if request.asked:
        return cut_at_word(f"asks for {', '.join(asked.name for asked in request.asked)}", _EXCERPT_CHARS)
    if request.unreadable:
        return f"status {request.status}; the reply could not be read" if request.status else "unreadable reply"
    return "answered" if request.streamed_text.written else ""


def request_problem(call: Call) -> str:
    """`429 Rate limit reached`"""
    status = call.request.status if call.request else None
    code = str(status) if status and status >= 400 else ""
    return call.detail if code in call.detail[:20] else f"{code} {call.detail}".rstrip()


def request_usage(call: Call) -> str:
    """`11.9k in · 80 out · ~$0.0042`, leaving out what is unknown."""
    request = call.request
    if request is None:
        return ""
    sent, received = tokens(request.input_tokens), tokens(request.output_tokens)
    return " · ".join(filter(None, [sent and f"{sent} in", received and f"{received} out", cost(request.cost_usd)]))


def waiting(run: Run, now: float | None) -> str:
    """What the run is waiting for, such as `gpt-5 is writing… 6 s`. Nothing once it is over."""
    wait = waiting_for(run, now)
    if wait is None:
        return ""
    call, more = wait.call, f" and {wait.others:,} more" if wait.others else ""
    waited_s = None if now is None or wait.since is None else max(now - wait.since, 0.0)
    waited = "" if waited_s is None else f" {int(waited_s)} s" if waited_s < 60 else f" {clock(waited_s)}"
    if wait.kind == PERSON:
        return f"Waiting for an answer…{waited}"
    if wait.kind == PROMPT:
        return f"Waiting for a prompt…{waited}"
    if call and call.request and wait.kind == MODEL:
        if wait.others or call.request.phase == WAITING:
            return f"Waiting for {call.name}{more}…{waited}"
        return f"{call.name} is {phase(call)}…{waited}"
    if call and call.request and wait.kind == RETRY:
        status, asked_s = call.request.status, call.request.retry_after_s
        failure = f"answered {status}" if status else "did not answer"
        of_asked = f" of {duration(asked_s)}" if asked_s else ""
        return f"{call.name} {failure}; waiting for a retry…{waited}{of_asked}"
    if call and wait.kind == TOOLS:
        return f"Running {call.name}{' (inferred)' if call.inferred else ''}{more}…{waited}"
    return f"Starting…{waited}" if wait.kind == STARTUP else f"Waiting for the agent…{waited}"


def time_shares(run: Run, now: float | None) -> list[tuple[str, float, float]]:
    """Where the time went: a label of `TIME_LABELS`, its seconds and its fraction, for each that took any."""
    split = time_split(run, now)
    if split is None:
        return []
    shares = zip(TIME_LABELS, split, strict=True)
    return [(name, seconds, seconds / sum(split)) for name, seconds in shares if seconds >= 0.0005]


def totals(run: Run, now: float | None) -> list[tuple[str, str]]:
    """The run's figures as labels and values, leaving out what its source did not give."""
    return time_totals(run, now) + usage_totals(run.usage)


def time_totals(run: Run, now: float | None) -> list[tuple[str, str]]:
    wall_s, tool_s = wall_time(run, now), tool_time(run, now)
    rows = [] if wall_s is None else [("wall time", duration(wall_s))]
    if tool_s is not None:
        rows += [("tool time", duration(tool_s)), ("peak concurrency", f"{run.timing.peak:,}")]
    return rows


def statistics_cells(figures: Statistics) -> tuple[str, ...]:
    """One cell for each of `STATISTICS_COLUMNS`. Times begin with `~` where some are those of an inferred batch."""
    about = "~" if figures.inferred else ""
    times = (figures.total_s, figures.median_s, figures.slowest_s)
    return (
        f"{figures.calls:,}",
        f"{figures.failures:,}",
        *("" if seconds is None else about + duration(seconds) for seconds in times),
        token_total(figures.usage),
        cost_total(figures.usage),
    )


def stack_lines(stack: Stack, *, fold_libraries: bool = False) -> list[str]:
    """A line for each frame, outermost first. Folding keeps the user's frames and the innermost one."""
    if not stack.frames:
        return [f"no stack: {stack.unavailable or 'none could be taken'}"]
    lines, folded = [], 0
    for frame in stack.frames:
        if fold_libraries and not frame.user and frame is not stack.frames[-1]:
            folded += 1
            continue
        if folded:
            lines.append(f"… {counted(folded, 'library frame')}")
            folded = 0
        place = frame.file if frame.line is None else f"{frame.file}:{frame.line}"
        lines.append(f"{place} in {frame.function}{frame.source and ': '}{frame.source}")
    return lines


def not_held(call: Call) -> str:
    """What was dropped of a call, and so can be neither shown nor searched."""
    lost = [counted(call.output.dropped, "earlier line") + " of output"] if call.output.dropped else []
    if call.trimmed:
        lost.append("part of its prompt or reply" if call.request else "part of its arguments, result or error")
    return f"no longer held: {' and '.join(lost)}" if lost else ""


def shed(count: int) -> str:
    return f"{counted(count, 'piece')} of output shed while the viewer was stalled"


def limits_reached(run: Run) -> list[str]:
    said = []
    if run.dropped:
        said.append(f"{counted(run.dropped, 'older call')} no longer held")
    if run.shed:
        said.append(shed(run.shed))
    return said


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
