"""The page's timeline: a lane for each call and request, with those of one conversation together."""

from typing import NamedTuple

from toolwatch.core.analysis.timing import critical_path, elapsed, wall_time
from toolwatch.core.analysis.tree_order import in_tree_order
from toolwatch.core.model.call import Call
from toolwatch.core.model.run import Run


class Lane(NamedTuple):
    call: Call
    seconds: float | None
    bar: tuple[float, float] | None
    """Its start and its length, as fractions of the run's time."""
    critical: bool


class Chapter(NamedTuple):
    """The lanes of one conversation, or of a group's calls that are in none. A sub-agent stays with its caller."""

    conversation: str | None
    group: str | None
    lanes: list[Lane]


def chapters(run: Run) -> list[Chapter]:
    critical, whole_s = critical_path(run), wall_time(run, None)
    found: dict[tuple[str | None, str | None], list[Lane]] = {}
    lanes: list[Lane] = []
    for call in in_tree_order(run):
        if not lanes or call.parent not in run.calls:
            conversation = call.conversation if len(run.conversations) > 1 else None
            lanes = found.setdefault((conversation, call.group if len(run.groups) > 1 else None), [])
        seconds, bar = elapsed(call, run.latest), None
        if whole_s and run.started is not None and call.started is not None and seconds is not None:
            start = min(max((call.started - run.started) / whole_s, 0.0), 1.0)
            bar = start, min(seconds / whole_s, 1.0 - start)
        lanes.append(Lane(call, seconds, bar, call.id in critical))
    return [Chapter(conversation, group, lanes) for (conversation, group), lanes in found.items()]
