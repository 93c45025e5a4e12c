"""Counting each call and request in the totals of its conversation."""

from collections.abc import Sequence
from itertools import islice

from toolwatch.core.feed.details import DONE, RUNNING
from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.conversation_totals import ConversationTotals
from toolwatch.core.model.run import Run
from toolwatch.core.model.statistics import Usage
from toolwatch.protocol.payloads import MessageFields
from toolwatch.values.text import keep_ends, plain

_LOOK_BACK = 20


def count_request(run: Run, call: Call, request: Request) -> None:
    """A request has begun, and knows its conversation."""
    if not (key := request.conversation):
        return
    call.conversation = key
    totals = run.conversations.pop(key, None) or _begin(run, call, request, key)
    is_retry = totals.last_failed and not request.messages and not request.calls_reported
    run.conversations[key] = totals._replace(
        requests=totals.requests + 1,
        failed=totals.failed - is_retry,
        last_request=call.id,
        last_failed=False,
        answer=None,
    )
    if len(run.conversations) > 2 * run.limits.finished_calls:
        run.conversations = dict(islice(run.conversations.items(), run.limits.finished_calls, None))


def count_reply(run: Run, call: Call, request: Request, change: Usage) -> None:
    """A request has ended, or more has become known of one that had."""
    if totals := run.conversations.get(call.conversation or ""):
        if call.id == totals.last_request:
            answer = _held(run, request.text) if call.state == DONE and not request.asked else None
            totals = totals._replace(answer=answer, last_failed=call.failed)
        run.conversations[totals.id] = totals._replace(usage=totals.usage.plus(change), ended=_later(totals, call))


def count_end(run: Run, call: Call, times: int = 1) -> None:
    """A call or request has ended. With `times` of -1 it is taken back, so that it can be counted anew."""
    if run.conversations and (totals := run.conversations.get(call.conversation or "")):
        run.conversations[totals.id] = totals._replace(
            calls=totals.calls + times * (call.request is None),
            failed=totals.failed + times * call.failed,
            ended=_later(totals, call),
        )


def assign_call(run: Run, call: Call) -> None:
    """Put a tool call in the conversation of the request that asked for it, or else in that of its parent."""
    if call.request or not run.conversations:
        return
    cause = run.calls.get(call.asked_by or "") or _reply_that_names(run, call) or run.calls.get(call.parent or "")
    if call.state != RUNNING:
        count_end(run, call, -1)
    call.conversation = cause.conversation if cause else None
    if call.state != RUNNING:
        count_end(run, call)


def _reply_that_names(run: Run, call: Call) -> Call | None:
    """Some agents have the model write its calls as text or as code."""
    latest = (run.calls.get(it.last_request or "") for it in islice(reversed(run.conversations.values()), _LOOK_BACK))
    replies = (it for it in latest if it and it.state == DONE and it.origin == call.origin)
    naming = (it for it in replies if it.request and call.name in it.request.text)
    return max(naming, key=lambda it: it.end_number, default=None)


def _begin(run: Run, call: Call, request: Request, key: str) -> ConversationTotals:
    run.conversations_begun += 1
    texts = _user_texts(request.messages) or [_task_in_transcript(run, call) if request.calls_reported else ""]
    title = _held(run, texts[0])
    previous = run.calls.get(request.previous or "")
    if request.kept and previous and (alike := run.conversations.get(previous.conversation or "")):
        title = alike.title or title  # The messages that both begin with are stored only in the earlier one.
    whole = key == call.id
    usage = Usage() if whole else Usage(without_tokens=1, without_cost=1)
    question = _held(run, texts[-1]) or title
    return ConversationTotals(
        key, run.conversations_begun, title, question, call.group, usage=usage, started=call.started, whole=whole
    )


def _user_texts(messages: Sequence[MessageFields]) -> list[str]:
    said = (message["parts"] for message in messages if message["role"] == "user")
    return list(filter(None, ("\n".join(filter(None, (part.get("text") for part in parts))) for parts in said)))


def _task_in_transcript(run: Run, call: Call) -> str:
    """A transcript has no prompts. A sub-agent's task is the longest text in the call that started it."""
    if call.parent is None:
        return next((reply.text for reply in reversed(run.bookkeeping.replies.held.values()) if reply.user), "")
    arguments = parent.arguments if (parent := run.calls.get(call.parent)) else None
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    return max((value for value in values if isinstance(value, str)), key=len, default="")


def _held(run: Run, text: str) -> str | None:
    """The totals are outside the budget, so a live run keeps only the ends of a long text."""
    return plain(keep_ends(text, run.limits.line_chars // 20)).strip() or None


def _later(totals: ConversationTotals, call: Call) -> float | None:
    return max((time for time in (totals.ended, call.ended) if time is not None), default=None)
