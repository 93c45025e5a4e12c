"""How every view words a whole run: its counts, its totals, its ending and what it waits for."""

from toolwatch.core.analysis.timing import time_split, tool_time, wall_time
from toolwatch.core.analysis.waiting import HELD, PROMPT, RETRY, waiting_for
from toolwatch.core.feed.compositor import DASH
from toolwatch.core.feed.details import DONE, ERROR, INTERRUPTED, RUNNING
from toolwatch.core.model.call import WAITING
from toolwatch.core.model.group import FAILED, Group
from toolwatch.core.model.run import Ending, Run
from toolwatch.core.model.statistics import Statistics, Usage
from toolwatch.core.model.time_totals import MODEL, PERSON, STARTUP, TOOLS
from toolwatch.protocol.scripted import SCRIPTED_MODEL
from toolwatch.views.wording import gate_words
from toolwatch.views.wording.call_words import marked_name, phase
from toolwatch.views.wording.words import STATE_GLYPHS, clock, cost, counted, duration, tokens

NO_CALLS = (
    "In a Python program, toolwatch sees the model requests of the usual SDKs, and the tools of the usual frameworks.",
    "In any other loop it finds or infers the tools that the model asks for; @tracked shows any function as a call.",
    "A program in another language needs --proxy.",
)
TIME_LABELS = ("start-up", "model", "tools", "waiting for a person", "other")
"""In the order of `TimeSplit`."""
STATISTICS_COLUMNS = ("calls", "failed", "total", "median", "slowest", "tokens", "cost")

_LONGEST_START_S = 20  # After that, the program is more likely a server that nobody has called.
_STATE_WORDS = {RUNNING: "running", DONE: "done", ERROR: "failed", INTERRUPTED: "interrupted"}


def counts(run: Run) -> dict[str, str]:
    """A text such as `12 done` for each state that has calls."""
    texts = {state: f"{count:,} {_STATE_WORDS[state]}" for state, count in run.counts.items() if count}
    if pending := _pending(run):
        running = run.counts[RUNNING] - pending
        texts[RUNNING] = (f"{running:,} running · " if running else "") + f"{pending:,} pending"
    return texts


def _pending(run: Run) -> int:
    """How many inferred calls of a batch have no command running. Each may be waiting its turn, running or over."""
    requests = (run.calls[key].request for key in run.unanswered if key in run.calls)
    rows = (run.calls[it.row] for request in requests if request for it in request.asked if it.row in run.running)
    return sum(row.batch_size > 1 and not row.subprocesses for row in rows)


def request_counts(run: Run) -> str:
    """`5 model requests (2 failed, 1 cut short)`"""
    failed = max(run.failed_requests - run.refused_requests, 0)
    faults = {"failed": failed, "refused": run.refused_requests, "cut short": run.truncated_requests}
    aside = ", ".join(f"{count:,} {fault}" for fault, count in faults.items() if count)
    return counted(run.requests, "model request") + (aside and f" ({aside})") if run.requests else ""


def group_counts(run: Run) -> str:
    """`3 of 40 tests failed`, and nothing if none did."""
    failed = run.group_outcomes[FAILED]
    return f"{failed:,} of {counted(run.group_outcomes.total(), run.group_kind)} failed" if failed else ""


def group_failure(group: Group) -> str:
    """`✗ test_scan failed — assert 3 == 4`"""
    score = "" if group.score is None else f" with score {group.score:g}"
    return f"{STATE_GLYPHS[ERROR]} {group.name} failed{score}{DASH + group.error if group.error else ''}"


def ending(run: Run) -> tuple[str, str]:
    """The state that a finished run is drawn in, and its words."""
    return ending_of(run.ending)


def ending_of(end: Ending) -> tuple[str, str]:
    code = f" with exit code {end.exit_code}" if end.exit_code else ""
    if end.stopped_by:
        return ERROR, gate_words.stopped(end.stopped_by)
    if end.error:
        return ERROR, f"Failed{code}"
    if end.cut_short or end.exit_code in (129, 130, 143) or (end.exit_code is None and end.interrupted):
        return INTERRUPTED, "Stopped before the end"
    return (ERROR, f"Ended{code}") if code else (DONE, "Finished")


def inference(run: Run) -> str:
    """A reminder that some calls were not seen to run, if there are any."""
    inferred = sum(figures.inferred for figures in run.by_tool())
    return f"The outcome of {counted(inferred, 'inferred call')} was not seen, only what followed." if inferred else ""


def no_calls(run: Run) -> tuple[str, ...]:
    """The advice for a run with no rows."""
    return (run.no_probe,) if run.no_probe else NO_CALLS


def token_total(usage: Usage) -> str:
    """`48.0k`, or `≥48.0k` if some requests gave no count."""
    if usage.input_tokens is None and usage.output_tokens is None:
        return ""
    return ("≥" if usage.without_tokens else "") + tokens((usage.input_tokens or 0) + (usage.output_tokens or 0))


def cost_total(usage: Usage) -> str:
    return cost(usage.cost_usd, usage.cost_is_stated, usage.cost_is_whole)


def usage_brief(usage: Usage) -> str:
    """`48.0k tokens · ~$0.11`, for a header."""
    total = token_total(usage)
    return " · ".join(filter(None, [total and f"{total} tokens", cost_total(usage)]))


def usage_totals(run: Run) -> list[tuple[str, str]]:
    """Tokens and cost in full, as labels and values. An incomplete figure comes with the reason."""
    usage, rows = run.usage, []
    at_least = "≥" if usage.without_tokens else ""
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    sent = "" if usage.input_tokens is None else f"{at_least}{usage.input_tokens:,} in{cached}"
    received = "" if usage.output_tokens is None else f"{at_least}{usage.output_tokens:,} out"
    if sent or received:
        rows.append(("tokens", ", ".join(filter(None, [sent, received, _lacking(usage.without_tokens)]))))
    elif usage.without_tokens:
        rows.append(("tokens", "not reported"))
    if usage.cost_usd is not None:
        figure = f"{cost_total(usage)} {_cost_basis(run)}"
        rows.append(("cost", ", ".join(filter(None, [figure, _lacking(usage.without_cost)]))))
    if run.unpriced and not usage.cost_is_whole:
        rows.append(("not priced:", "; ".join(run.unpriced)))
    return rows


def price_is_made_up(run: Run) -> bool:
    return bool(run.usage.cost_usd) and [figures.name for figures in run.by_model()] == [SCRIPTED_MODEL]


def _cost_basis(run: Run) -> str:
    usage = run.usage
    if run.replayed_requests and not usage.cost_usd:
        return "for what was replayed"
    if price_is_made_up(run):
        return "at a made-up price"
    if usage.cost_is_stated:
        return "as the provider stated"
    return "partly estimated at list prices" if usage.stated_usd else "estimated at list prices"


def _lacking(requests: int) -> str:
    return f"not counting {counted(requests, 'request')}" if requests else ""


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
    if call and wait.kind == HELD:
        return f"Holding {marked_name(call)}{more}…{waited}"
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
    if wait.kind != STARTUP:
        return f"Waiting for the agent…{waited}"
    return f"Starting…{waited}" if (waited_s or 0.0) < _LONGEST_START_S else f"No call or request yet…{waited}"


def time_shares(run: Run, now: float | None) -> list[tuple[str, float, float]]:
    """Where the time went: a label of `TIME_LABELS`, its seconds and its fraction, for each that took any."""
    split = time_split(run, now)
    if split is None:
        return []
    shares = zip(TIME_LABELS, split, strict=True)
    return [(name, seconds, seconds / sum(split)) for name, seconds in shares if seconds >= 0.0005]


def totals(run: Run, now: float | None) -> list[tuple[str, str]]:
    """The run's figures as labels and values, leaving out what its source did not give."""
    return time_totals(run, now) + usage_totals(run)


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


def shed(count: int) -> str:
    return f"{counted(count, 'piece')} of output shed while the viewer was stalled"


def limits_reached(run: Run) -> list[str]:
    said = []
    if run.dropped:
        said.append(f"{counted(run.dropped, 'older call')} no longer held")
    if run.shed:
        said.append(shed(run.shed))
    return said
