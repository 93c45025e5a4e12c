"""The tool time and the concurrency of a batch of inferred calls, which are known only once it has ended."""

from collections.abc import Iterator
from itertools import accumulate, islice, takewhile

from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.run import Run
from toolwatch.core.model.time_totals import OTHER, PERSON, TOOLS

_LOOK_BACK = 500


def count_batch(run: Run, request: Request, row: Call) -> None:
    """The pause after a reply was tool time, except what its reported calls and people have already accounted for.

    `row` is any ended row of the batch. Whether its calls ran side by side is not known, so they count as one.
    """
    start, end, totals = row.started, row.ended, run.timing
    if start is None or end is None:
        return
    totals.change_working(0, end)
    unexplained_s = totals.move(min(totals.seconds[OTHER] - request.other_s_at_end, end - start), OTHER, TOOLS)
    own_s = end - start - (totals.seconds[PERSON] - request.person_s_at_end)
    spans = {row.asked_by: (start, end)}
    for call in _tool_calls_since(run, start):
        span = max(call.started or start, start), min(end if call.ended is None else call.ended, end)
        if call.asked_by not in (None, row.asked_by) and call.id != row.parent:  # Another conversation's.
            spans[call.asked_by if call.inferred else call.id] = span
        elif not call.inferred and (call.origin == row.origin or call.id == row.parent):
            own_s -= span[1] - span[0]
    totals.tool_s += max(own_s, unexplained_s)
    changes = sorted(change for began, ended in spans.values() for change in ((began, 1), (ended, -1)))
    totals.peak = max(totals.peak, 1, *accumulate(step for _, step in changes))


def _tool_calls_since(run: Run, time: float) -> Iterator[Call]:
    """The calls known to have run after `time`. An inferred row that is still open is only a guess."""
    for ended in (run.successes, run.failures):
        latest_first = (run.calls[key] for key in islice(reversed(ended), _LOOK_BACK))
        yield from (
            call for call in takewhile(lambda call: (call.ended or 0.0) > time, latest_first) if not call.request
        )
    running = (run.calls[key] for key in islice(run.running, _LOOK_BACK))
    yield from (call for call in running if call.begun and not (call.request or call.inferred))
