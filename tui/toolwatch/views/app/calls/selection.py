"""Which call the Call tab shows."""

from collections.abc import Callable
from itertools import islice

from toolwatch.core.model.call import Call
from toolwatch.core.model.run import Run
from toolwatch.views.app.calls.order import was_retried

_CANDIDATES = 20


class Selection:
    """The selection follows the running work until a person picks a call, and then stays on that call."""

    def __init__(self, in_sight: Callable[[], list[str]]) -> None:
        self._in_sight = in_sight
        self.picked: str | None = None
        self.conversation: str | None = None
        """The one that the screen is narrowed to."""
        self.hides_requests = False
        self._followed: str | None = None

    def call(self, run: Run) -> Call | None:
        tools_only = self.hides_requests
        picked = run.calls.get(self.picked or "")
        if picked and _is_listed(picked, tools_only):
            return picked
        running = [key for key in self._in_sight() if key in run.running] or list(islice(run.running, _CANDIDATES))
        running = [key for key in running if _is_listed(run.calls[key], tools_only)]
        call = run.calls.get(self._followed or "")
        if not (call and call.id in running and _has_text(call)):
            call = _most_useful(run, [run.calls[key] for key in running], tools_only)
        self._followed = call.id if call else None
        return call

    def pick_next_failure(self, run: Run, again: bool) -> bool:
        """Go in start order, and wrap around if `again`. Returns False if there is no failure to go to."""
        failures = sorted(_failures(run, self.hides_requests), key=lambda call: call.number)
        keys = [call.id for call in failures]
        later = keys[keys.index(self.picked) + 1 :] if self.picked in keys else keys
        if later or (again and keys):
            self.picked = (later or keys)[0]
            return True
        return False


def _failures(run: Run, tools_only: bool) -> list[Call]:
    """The calls that failed, and the last row of each failed group that has no such call."""
    failed = [run.calls[key] for key in run.failures if _is_listed(run.calls[key], tools_only)]
    groups = {group.name for group in run.failed_groups()} - {call.group for call in failed}
    last = {call.group: call for call in run.calls.values() if call.group in groups and _is_listed(call, tools_only)}
    return [*failed, *last.values()]


def _has_text(call: Call) -> bool:
    """An inferred call stays open after its command has ended, while the next of its batch runs."""
    return bool(call.subprocesses if call.inferred else call.output or call.request)


def _is_listed(call: Call, tools_only: bool) -> bool:
    return not (tools_only and call.request)


def _most_useful(run: Run, running: list[Call], tools_only: bool) -> Call | None:
    if running:
        return next((call for call in running if _has_text(call)), running[0])
    last_ended: list[Call] = []
    for ended in (run.failures, run.successes):
        latest_first = (run.calls[key] for key in reversed(ended))
        last_ended += islice(
            (call for call in latest_first if _is_listed(call, tools_only) and not was_retried(call)), 1
        )
    return max(last_ended, key=lambda call: (run.over and call.failed, call.end_number), default=None)
