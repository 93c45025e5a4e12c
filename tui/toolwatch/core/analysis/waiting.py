"""What the run is waiting for at this moment."""

from typing import NamedTuple

from toolwatch.core.feed.details import DONE, ERROR
from toolwatch.core.model.call import Call
from toolwatch.core.model.run import Run
from toolwatch.core.model.time_totals import MODEL, OTHER, PERSON, STARTUP, TOOLS

RETRY, PROMPT, HELD = "retry", "prompt", "held"
_LONGEST_BACKOFF_S = 60.0
_RETRIED_CLIENT_ERRORS = (408, 409, 429)


class Wait(NamedTuple):
    kind: str
    """`PERSON`, `MODEL`, `TOOLS`, `RETRY`, `PROMPT`, `HELD`, `STARTUP`, or `OTHER` for the program's own code."""
    call: Call | None = None
    """The newest running request or tool call. For `RETRY`, the request that failed."""
    since: float | None = None
    others: int = 0
    """How many more of that kind are running."""


def waiting_for(run: Run, now: float | None) -> Wait | None:
    """`None` once the run is over."""
    if run.over:
        return None
    if question := next(iter(run.questions.values()), None):
        return Wait(PERSON, run.calls.get(question.call or ""), question.asked, len(run.questions) - 1)
    if sent := len(run.running_requests) - len(run.held):
        call = run.calls[next(key for key in reversed(run.running_requests) if key not in run.held)]
        return Wait(MODEL, call, call.started, sent - 1)
    if run.held:
        call = run.calls[next(iter(run.held))]
        return Wait(HELD, call, call.started, len(run.held) - 1)
    last = run.calls.get(run.last_ended or "")
    if last and last.number == run.calls_made - 1 and may_be_retried(last, now):
        return Wait(RETRY, last, last.ended)
    if run.running:
        call = run.calls[next(reversed(run.running))]
        return Wait(TOOLS, call, call.started, len(run.running) - 1)
    if run.timing.activity == STARTUP:
        return Wait(STARTUP, None, run.started)
    return Wait(PROMPT if last and _ends_a_turn(run, last) else OTHER, None, last.ended if last else None)


def _ends_a_turn(run: Run, call: Call) -> bool:
    """In a source that reports the user's messages, a top-level reply that asks for no calls ends the model's turn."""
    answered = call.request is not None and call.state == DONE and call.parent is None and not call.request.asked
    return answered and run.calls_before_prompt is not None and call.number >= run.calls_before_prompt


def may_be_retried(call: Call, now: float | None) -> bool:
    """Whether a request has just failed in a way that SDKs try again: a rate limit, a server's error or no reply."""
    request = call.request
    if not request or call.state != ERROR or request.retried_after_s is not None or now is None or call.ended is None:
        return False
    status = request.status
    retryable = status is None or status >= 500 or status in _RETRIED_CLIENT_ERRORS
    return retryable and now - call.ended < (request.retry_after_s or 0.0) + _LONGEST_BACKOFF_S
