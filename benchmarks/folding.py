"""What an event costs the public `fold`, by how many calls the run holds."""

from collections.abc import Iterator
from functools import partial
from random import Random
from time import process_time
from types import ModuleType
from typing import Any

import toolwatch
from benchmarks.rows import Row, compared, medians

_BATCH = 1_000


def per_event() -> Iterator[Row]:
    """Each event is a line and a fraction for a call picked at random: from eight of the calls, or from all."""
    from praisonaiagents.streaming import events, progress

    for calls, reporting in ((1_000, 8), (1_000, 1_000), (10_000, 10_000)):
        starts = [{"id": str(n), "name": "job"} for n in range(calls)]
        kind = toolwatch.StreamEventType.TOOL_CALL_START
        run = toolwatch.fold(toolwatch.Run(), [toolwatch.StreamEvent(kind, tool_call=call) for call in starts])
        lines = [progress.ProgressLine(call["id"], "tool", "job") for call in starts]
        reporters = Random(0).sample(starts, reporting)
        ours = partial(_ours, run, _events(toolwatch, reporters, 20 * _BATCH))
        theirs = partial(_theirs, progress.merge_progress_line, lines, _events(events, reporters, _BATCH))
        us = medians({"ours": ours, "theirs": theirs})
        measure = f"`fold` of an event, with {reporting:,} of {calls:,} calls reporting"
        yield compared(measure, us["ours"], "PraisonAI's `merge_progress_line`", us["theirs"], " µs")


def _events(library: ModuleType, calls: list[dict[str, str]], count: int) -> list[Any]:
    kind, pick = library.StreamEventType.TOOL_PROGRESS, Random(0).choice
    return [
        library.StreamEvent(kind, content=f"line {n}", tool_call=pick(calls), metadata={"progress": n / count})
        for n in range(1, count + 1)
    ]


def _ours(run: toolwatch.Run, events: list[Any]) -> float:
    start = process_time()
    for first in range(0, len(events), _BATCH):
        run = toolwatch.fold(run, events[first : first + _BATCH])
    seconds = process_time() - start
    assert run.calls[events[-1].tool_call["id"]].fraction == 1.0
    assert sum(call.output.total for call in run.calls.values()) == len(events)
    return seconds / len(events) * 1e6


def _theirs(merge: Any, lines: list[Any], events: list[Any]) -> float:
    start = process_time()
    for event in events:
        lines = merge(lines, event)
    seconds = process_time() - start
    assert events[-1].content in lines[int(events[-1].tool_call["id"])].text
    return seconds / len(events) * 1e6
