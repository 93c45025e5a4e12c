"""Counting each call and request in the totals of its conversation."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from toolwatch.core.feed.details import DONE, RUNNING
from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.conversation_totals import ConversationTotals
from toolwatch.core.model.run import Run
from toolwatch.core.model.statistics import Usage
from toolwatch.protocol.payloads import MessageFields
from toolwatch.values.text import keep_ends, plain

_LOOK_BACK = 20


class ConversationCounter:
    """Changes a draft's run. A conversation's totals are copied the first time that the batch changes them."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._own: set[str] = set()

    def count_request(self, call: Call, request: Request) -> None:
        """A request has begun, and knows its conversation."""
        if not (key := request.conversation):
            return
        run, call.conversation = self._run, key
        totals = self._edit(key) or _begin(run, call, request, key)
        run.conversations.pop(key, None)
        run.conversations[key] = totals
        is_retry = totals.last_failed and not request.messages and not request.calls_reported
        totals.requests += 1
        totals.failed -= is_retry
        totals.last_request, totals.last_failed, totals.answer = call.id, False, None
        if len(run.conversations) > 2 * run.limits.finished_calls:
            run.conversations = dict(islice(run.conversations.items(), run.limits.finished_calls, None))

    def count_reply(self, call: Call, request: Request, change: Usage) -> None:
        """A request has ended, or more has become known of one that had."""
        if totals := self._edit(call.conversation):
            if call.id == totals.last_request:
                totals.answer = _held(self._run, request.text) if call.state == DONE and not request.asked else None
                totals.last_failed = call.failed
            totals.usage = totals.usage.plus(change)
            _extend(totals, call.ended)

    def count_end(self, call: Call, times: int = 1) -> None:
        """A call or request has ended. With `times` of -1 it is taken back, so that it can be counted anew."""
        if totals := self._edit(call.conversation):
            totals.calls += times * (call.request is None)
            totals.failed += times * call.failed
            _extend(totals, call.ended)

    def assign_call(self, call: Call) -> None:
        """Put a tool call in the conversation of the request that asked for it, or else in that of its parent."""
        run = self._run
        if call.request or not run.conversations:
            return
        cause = run.calls.get(call.asked_by or "") or _reply_that_names(run, call) or run.calls.get(call.parent or "")
        if call.state != RUNNING:
            self.count_end(call, -1)
        call.conversation = cause.conversation if cause else None
        if call.state != RUNNING:
            self.count_end(call)

    def _edit(self, key: str | None) -> ConversationTotals | None:
        held = self._run.conversations
        if key is None or key not in held:
            return None
        if key not in self._own:
            self._own.add(key)
            held[key] = replace(held[key])
        return held[key]


def _reply_that_names(run: Run, call: Call) -> Call | None:
    """Some agents have the model write its calls as text or as code."""
    latest = None
    for totals in islice(reversed(run.conversations.values()), _LOOK_BACK):
        reply = run.calls.get(totals.last_request or "")
        if not (reply and reply.request and reply.state == DONE and call.name in reply.request.text):
            continue
        if reply.origin == call.origin and (latest is None or reply.end_number > latest.end_number):
            latest = reply
    return latest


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


def _extend(totals: ConversationTotals, time: float | None) -> None:
    if time is not None and (totals.ended is None or time > totals.ended):
        totals.ended = time
