"""One conversation as a `Run` of its own, so that any pane can draw it."""

from collections import deque
from dataclasses import replace

from toolwatch.core.feed.details import DONE, ERROR, INTERRUPTED
from toolwatch.core.model.bookkeeping import Bookkeeping
from toolwatch.core.model.call import Call
from toolwatch.core.model.replies import Replies
from toolwatch.core.model.run import SLOWEST, Run
from toolwatch.core.model.time_totals import MODEL, OTHER, TOOLS, TimeTotals


def narrowed(run: Run, key: str) -> Run | None:
    """Its held calls and those of its sub-agents, with their feed, text and time. `None` if none is held.

    The usage and the statistics stay those of the whole run.
    """
    calls: dict[str, Call] = {}
    for call in run.calls.values():
        if call.conversation == key or call.parent in calls:
            calls[call.id] = call
    if not calls or not (totals := run.conversations.get(key)):
        return None
    tools, requests = ([call for call in calls.values() if bool(call.request) is kind] for kind in (False, True))
    running = {id: None for id in calls if id in run.running}
    replies = _replies(totals.question, requests, run.limits.reply_chars)
    states = [call.state for call in tools]
    held = sum(call.conversation == key for call in calls.values())
    return replace(
        run,
        calls=calls,
        running=running,
        running_requests={id: None for id in running if calls[id].request},
        successes=deque(id for id in run.successes if id in calls),
        failures=deque(id for id in run.failures if id in calls),
        lines={id: run.lines[id] for id in calls if id in run.lines},
        held={id: hold for id, hold in run.held.items() if id in calls},
        unanswered={},
        replies=replies.visible(),
        bookkeeping=Bookkeeping(replies=replies),
        done=states.count(DONE),
        errors=states.count(ERROR),
        interrupted=states.count(INTERRUPTED),
        requests=len(requests),
        dropped=max(totals.requests + totals.calls - held, 0),
        shape=hash((run.shape, totals.number)),
        started=totals.started,
        latest=run.latest if running else totals.ended,
        over=not running,
        timing=_timing(list(calls.values()), totals.started or 0.0),
        slowest=_slowest(tools),
        slowest_requests=_slowest(requests),
    )


def _replies(question: str | None, requests: list[Call], max_chars: int) -> Replies:
    replies = Replies()
    if question:
        replies.add_user_message(question, max_chars)
    for call in requests:
        if call.request and call.state != ERROR and (text := call.request.text):
            parent = None if call.parent == requests[0].parent else call.parent
            replies.write((call.id, call.agent, parent), text, False, max_chars)
    return replies


def _timing(calls: list[Call], started: float) -> TimeTotals:
    """As for a whole run, the model counts where activities overlap."""
    changes = [
        (time, change, MODEL if call.request else TOOLS)
        for call in calls
        for time, change in ((call.started, 1), (call.ended, -1))
        if time is not None and call.started is not None
    ]
    timing, working = TimeTotals(activity=OTHER), {MODEL: 0, TOOLS: 0}
    for time, change, activity in sorted(changes):
        working[activity] += change
        timing.switch(next((name for name, count in working.items() if count > 0), OTHER), time - started)
    return timing


def _slowest(calls: list[Call]) -> tuple[Call, ...]:
    timed = (call for call in calls if call.duration is not None and call.batch_size == 1)
    return tuple(sorted(timed, key=lambda call: -(call.duration or 0.0))[:SLOWEST])
