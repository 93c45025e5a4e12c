"""How long things took and will take, and which calls the run waited for."""

from bisect import bisect_right
from typing import NamedTuple

from toolwatch.core.feed.details import RUNNING
from toolwatch.core.model.call import Call
from toolwatch.core.model.run import Run
from toolwatch.core.model.time_totals import ACTIVITIES, TOOLS

_HANDOVER_S = 0.001  # Two threads may stamp an end and the start that follows it in either order.


class TimeSplit(NamedTuple):
    """Where the wall time went. Each moment counts once."""

    startup_s: float
    model_s: float
    tools_s: float
    person_s: float
    other_s: float


def wall_time(run: Run, now: float | None) -> float | None:
    end = run.latest if run.over or now is None else now
    return run.usage.duration_s if run.started is None or end is None else max(end - run.started, 0.0)


def time_split(run: Run, now: float | None) -> TimeSplit | None:
    """`None` where the source has no times. An inferred batch that is still running counts as tools."""
    if run.started is None:
        return None
    totals = run.timing.copy()
    totals.switch(totals.activity, wall_time(run, now) or 0.0)
    for key in run.unanswered:
        request = run.calls[key].request if key in run.calls else None
        if request and any(asked.row in run.running for asked in request.asked):
            totals.explain(request.other_s_at_end, TOOLS)
    return TimeSplit(*(totals.seconds[activity] for activity in ACTIVITIES))


def tool_time(run: Run, now: float | None) -> float | None:
    """The sum of the calls' own times, which passes the wall time where they overlap."""
    totals = run.timing
    if totals.since is None:
        return None
    return totals.tool_s + totals.working * max((now or totals.since) - totals.since, 0.0)


def elapsed(call: Call, now: float | None) -> float | None:
    if call.state != RUNNING:
        return call.duration
    return None if call.started is None or now is None else max(now - call.started, 0.0)


def time_left(call: Call, now: float | None) -> float | None:
    """From the mean rate since the bar last started, so steps may be any time apart."""
    if call.state != RUNNING or now is None or call.pace is None or call.fraction is None or call.advanced is None:
        return None
    since, base = call.pace
    if call.fraction - base < 1e-6 or call.fraction >= 1 or call.advanced <= since:
        return None
    to_go = (1 - call.fraction) / (call.fraction - base)
    countdown = to_go * (call.advanced - since) - max(now - call.advanced, 0.0)
    return countdown if countdown > 0 else to_go * (now - since)


def critical_path(run: Run) -> set[str]:
    """The tool calls and model requests that held the run up.

    Among siblings that is the last to end, then the last to end before that one started, and so on back.
    A child counts only if its parent does.
    """
    siblings: dict[str | None, list[tuple[float, float, str]]] = {}
    for call in run.calls.values():
        end = float("inf") if call.state == RUNNING else call.ended
        if call.started is not None and end is not None:
            parent = call.parent if call.parent in run.calls else None
            siblings.setdefault(parent, []).append((end, -call.started, call.id))
    path: set[str] = set()
    parents: list[str | None] = [None]
    while parents:
        spans = sorted(siblings.pop(parents.pop(), ()))
        at = len(spans) - 1
        while at >= 0:
            _, negative_start, key = spans[at]
            path.add(key)
            parents.append(key)
            at = bisect_right(spans, _HANDOVER_S - negative_start, hi=at, key=lambda span: span[0]) - 1
    return path
