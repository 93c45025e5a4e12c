"""Whether the run is going round in a loop at this moment."""

from itertools import islice

from toolwatch.core.feed.details import RUNNING
from toolwatch.core.model.call import Call
from toolwatch.core.model.run import Run

_LOOP_FROM = 4
_RECENT_ROWS = 60


def current_loop(run: Run) -> Call | None:
    """The latest finished tool call, if its conversation has lately made it several times with the same outcome.

    Polling is no loop while its results change, and neither is the same call in separate conversations.
    """
    recent = [call for call in islice(reversed(run.calls.values()), _RECENT_ROWS) if not call.request]
    finished = [call for call in recent if call.state != RUNNING]
    if not finished or (latest := finished[0]).repeat < _LOOP_FROM:
        return None
    same = sum(_likeness(run, call) == _likeness(run, latest) for call in finished)
    return latest if same >= _LOOP_FROM else None


def _likeness(run: Run, call: Call) -> tuple[object, ...]:
    asker = run.calls.get(call.asked_by or "")
    conversation = asker.request.conversation if asker and asker.request else call.origin
    return conversation, call.name, call.arguments, call.result, call.error
