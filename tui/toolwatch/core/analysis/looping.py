"""Whether the run is going round in a loop at this moment."""

from itertools import islice

from toolwatch.core.analysis.findings import loop
from toolwatch.core.analysis.findings.finding import Finding, answered_among
from toolwatch.core.model.run import Run

_RECENT_ROWS = 200


def current_loop(run: Run) -> Finding | None:
    """A recent loop that includes its conversation's last request, or the one before if calls are still running."""
    recent = reversed(list(islice(reversed(run.calls.values()), _RECENT_ROWS)))
    answered = answered_among(recent)
    latest = {request.conversation: (call, request) for call, request in answered}
    going_on = {key for call, request in latest.values() if request.asked for key in (call.id, request.follows)}
    return next((found for found in loop.find(run, answered) if found.requests[-1] in going_on), None)
