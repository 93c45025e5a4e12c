"""`fold`: the only way from one `Run` to the next. `_HANDLERS` says what each type of event does."""

from collections.abc import Callable, Iterable

from toolwatch.core.feed.compositor import (
    correlation_id,
    question_id,
    update_call_line,
    update_plan_lines,
    update_question_line,
)
from toolwatch.core.feed.details import (
    DONE,
    RUNNING,
    error_detail,
    outcome_of,
    progress_detail,
    to_display_line,
    with_cause,
)
from toolwatch.core.fold import budget, gate_events, inference, model_requests, run_events, tool_calls
from toolwatch.core.fold.draft import Draft
from toolwatch.core.model.group import OUTCOMES
from toolwatch.core.model.output import line_type
from toolwatch.core.model.run import Question, Run
from toolwatch.core.model.time_totals import OTHER, PERSON
from toolwatch.masking.masker import each_without_secrets
from toolwatch.protocol.checking import checked
from toolwatch.protocol.events import StreamEvent, call_of, metadata_of
from toolwatch.protocol.events import StreamEventType as Type
from toolwatch.protocol.payloads import (
    AgentTextMetadata,
    ApprovalMetadata,
    ErrorMetadata,
    GroupEndMetadata,
    NoticeMetadata,
    OutputMetadata,
    ShedMetadata,
)
from toolwatch.values.text import cut_at_word

_OTHER_LINES = 1_000  # Feed lines held that belong to no call: plan steps, questions and anonymous output.
_NOTICES = 50
_GROUP_ERROR_CHARS = 300


def fold(run: Run, events: Iterable[StreamEvent]) -> Run:
    """The run after `events`. Pure: any split of the same events into batches gives an equal `Run`.

    The containers are copied once a batch, so fold about a thousand events at a time, or a whole stream at once.
    """
    return fold_checked(run, each_without_secrets(filter(None, map(checked, events))))


def fold_checked(run: Run, events: Iterable[StreamEvent]) -> Run:
    """`fold` for events that have been through `checked` and the masking."""
    draft = Draft(run)
    after, call_bytes = draft.run, budget.call_share(run.limits)
    for event in events:
        if (handler := _HANDLERS.get(event.type)) is None:
            continue
        after.events += 1
        if (now := event.timestamp) is not None:
            if after.clock_shift is None:
                after.clock_shift = max((after.latest or now) - now, 0.0)
            now += after.clock_shift
            if after.latest is None:
                after.started = after.latest = now
            elif now > after.latest:
                after.latest = now
        handler(draft, event, now)
        if after.bookkeeping.call_bytes > call_bytes:
            budget.enforce(draft)
    if after.bookkeeping.replies.held != run.bookkeeping.replies.held:
        after.replies = after.bookkeeping.replies.visible()
    return after


def without_old_calls(run: Run, keep: int) -> Run:
    """The run with only its last `keep` successes and its last `keep` failures. The totals stay as they are."""
    draft = Draft(run)
    for finished in (draft.run.successes, draft.run.failures):
        while len(finished) > keep:
            draft.remove(finished.popleft())
    return draft.run


def _call_announced(draft: Draft, event: StreamEvent, now: float | None) -> None:
    if (key := correlation_id(event)) and tool_calls.call_for(draft, key, event):
        update_call_line(draft.run.lines, key, event, RUNNING, "")


def _call_started(draft: Draft, event: StreamEvent, now: float | None) -> None:
    if (key := correlation_id(event)) and (call := tool_calls.call_for(draft, key, event)):
        update_call_line(draft.run.lines, key, event, RUNNING, "")
        tool_calls.start(draft, call, event, now)
        if not draft.run.requests and call.parent is None:  # No request shows that the model asked for it.
            draft.bookkeeping.replies.mark_call()
        if draft.run.unanswered and call.asked_by is None:
            inference.claim(draft, call)


def _call_progressed(draft: Draft, event: StreamEvent, now: float | None) -> None:
    """Output that names no call goes to the console."""
    if (key := correlation_id(event)) is None:
        update_call_line(draft.run.lines, None, event, RUNNING, progress_detail(event.content))
        _limit_other_lines(draft.run)
        _console_written(draft, event, now)
    elif call_of(event).get("inferred") and key not in draft.run.calls:
        return  # There was no such call. What was printed is in the console too.
    elif call := tool_calls.call_for(draft, key, event):
        tool_calls.progress(draft, call, event, now)


def _call_ended(draft: Draft, event: StreamEvent, now: float | None) -> None:
    """An error that names no call is the run's."""
    run, key, outcome = draft.run, correlation_id(event), outcome_of(event)
    if key is None:
        if event.type is Type.ERROR:
            update_call_line(run.lines, None, event, outcome.state, outcome.detail)
            _limit_other_lines(run)
            run.error, draft.bookkeeping.error_time = draft.held_text(outcome.error) or "the run failed", run.latest
            run.traceback = draft.held_text(metadata_of(event, ErrorMetadata).get("traceback"), run.limits.reply_chars)
            run.traceback_printed = bool(metadata_of(event, ErrorMetadata).get("printed"))
    elif call := tool_calls.call_for(draft, key, event):
        outcome = with_cause(outcome, call.output)
        update_call_line(run.lines, key, event, outcome.state, outcome.detail)
        tool_calls.end(draft, call, event, outcome, now)
        if run.unanswered:
            if not call.begun and call.asked_by is None:
                inference.claim(draft, call)
            inference.close_batches(draft, key, call.failed, now)


def _stack_taken(draft: Draft, event: StreamEvent, now: float | None) -> None:
    if call := draft.edit(correlation_id(event)):
        tool_calls.set_stack(draft, call, event, now)


def _subprocess_changed(draft: Draft, event: StreamEvent, now: float | None) -> None:
    if call := draft.edit(correlation_id(event)):
        tool_calls.set_subprocess(call, event, event.type is Type.SUBPROCESS_START, now)


def _request_started(draft: Draft, event: StreamEvent, now: float | None) -> None:
    if (found := model_requests.request_for(draft, event)) and found[0].state == RUNNING and not found[0].begun:
        model_requests.start(draft, *found, event, now)
        if draft.run.unanswered:
            inference.read_results(draft, *found, now)


def _request_wrote(draft: Draft, event: StreamEvent, now: float | None) -> None:
    if found := model_requests.request_for(draft, event):
        model_requests.write(draft, *found, event, now)


def _request_ended(draft: Draft, event: StreamEvent, now: float | None) -> None:
    if found := model_requests.request_for(draft, event):
        call, request = found
        asked_before = len(request.asked)
        gate_events.withdraw_if_held(draft, call, request, now)
        model_requests.end(draft, call, request, event, now)
        if request.asked and call.parent is None:
            draft.bookkeeping.replies.mark_call()
        if call.state == DONE and len(request.asked) > asked_before and call.id in draft.run.calls:
            inference.open_batch(draft, call, request)


def _request_priced(draft: Draft, event: StreamEvent, now: float | None) -> None:
    model_requests.set_cost(draft, event)


def _group_ended(draft: Draft, event: StreamEvent, now: float | None) -> None:
    """A later outcome replaces an earlier one, as when a test is run again or its teardown fails."""
    run, metadata = draft.run, metadata_of(event, GroupEndMetadata)
    if not (name := to_display_line(metadata.get("group"))):
        return
    group, outcome = draft.group(name), metadata["outcome"] if metadata.get("outcome") in OUTCOMES else None
    if group.outcome:
        run.group_outcomes[group.outcome] -= 1
    if outcome:
        run.group_outcomes[outcome] += 1
    error = cut_at_word(error_detail(event.error or ""), _GROUP_ERROR_CHARS) or None
    run.held_groups[name] = group._replace(outcome=outcome, score=metadata.get("score"), error=error)
    run.group_kind = to_display_line(metadata.get("kind")) or run.group_kind


def _text_written(draft: Draft, event: StreamEvent, now: float | None) -> None:
    run, parent = draft.run, metadata_of(event, AgentTextMetadata).get("parent_id")
    draft.mark_active(parent, now)
    if event.content is not None:
        draft.bookkeeping.replies.write(
            (None, _agent(event), parent), event.content, event.is_reasoning, run.limits.reply_chars
        )
        draft.bookkeeping.replies.trim(budget.side_share(run.limits))


def _reply_ended(draft: Draft, event: StreamEvent, now: float | None) -> None:
    draft.bookkeeping.replies.close_reported(_agent(event), metadata_of(event, AgentTextMetadata).get("parent_id"))


def _user_wrote(draft: Draft, event: StreamEvent, now: float | None) -> None:
    """If nothing was running, the pause before a message counts as waiting for a person."""
    run = draft.run
    run.calls_before_prompt = run.calls_made
    if run.timing.activity == OTHER:
        run.timing.activity = PERSON
        draft.update_activity(now)
    if event.content:
        draft.bookkeeping.replies.add_user_message(event.content, run.limits.reply_chars)
        draft.bookkeeping.replies.trim(budget.side_share(run.limits))


def _plan_updated(draft: Draft, event: StreamEvent, now: float | None) -> None:
    draft.run.plan_ids = update_plan_lines(draft.run.lines, event, draft.run.plan_ids)
    _limit_other_lines(draft.run)


def _question_asked(draft: Draft, event: StreamEvent, now: float | None) -> None:
    run, key, metadata = draft.run, question_id(event), metadata_of(event, ApprovalMetadata)
    update_question_line(run.lines, event)
    _limit_other_lines(run)
    call = metadata.get("call_id") or call_of(event).get("id") or (key if key in run.running else None)
    run.questions[key] = Question(
        key, draft.held_text(event.content) or "", metadata.get("kind") or "confirm", call, now
    )
    draft.update_activity(now)


def _question_answered(draft: Draft, event: StreamEvent, now: float | None) -> None:
    update_question_line(draft.run.lines, event)
    _limit_other_lines(draft.run)
    if question := draft.run.questions.pop(question_id(event), None):
        draft.mark_active(question.call, now)
        draft.update_activity(now)


def _console_written(draft: Draft, event: StreamEvent, now: float | None) -> None:
    console, limits = draft.run.console, draft.run.limits
    if event.content:
        console.add(
            event.content, line_type(metadata_of(event, OutputMetadata)), limits.console_lines, limits.line_chars
        )
        while console.size > budget.side_share(limits):
            console.keep_last(len(console) * 3 // 4)


def _output_shed(draft: Draft, event: StreamEvent, now: float | None) -> None:
    count = metadata_of(event, ShedMetadata).get("count") or 0
    draft.run.shed += count
    if call := draft.edit(correlation_id(event)):
        call.shed += count


def _noticed(draft: Draft, event: StreamEvent, now: float | None) -> None:
    run, text = draft.run, to_display_line(event.content)
    if text and text not in run.notices:
        run.notices = (*run.notices[1 - _NOTICES :], text)
    if text and metadata_of(event, NoticeMetadata).get("no_probe"):
        run.no_probe = text
    if metadata_of(event, NoticeMetadata).get("unread_request"):
        model_requests.count_unread(run)


def _limit_other_lines(run: Run) -> None:
    if len(run.lines) > len(run.calls) + 2 * _OTHER_LINES:
        for key in [key for key in run.lines if key not in run.calls and key not in run.questions][:-_OTHER_LINES]:
            del run.lines[key]


def _agent(event: StreamEvent) -> str | None:
    return None if event.agent_id is None else to_display_line(event.agent_id)


_HANDLERS: dict[Type, Callable[[Draft, StreamEvent, float | None], None]] = {
    Type.DELTA_TOOL_CALL: _call_announced,
    Type.TOOL_CALL_START: _call_started,
    Type.TOOL_PROGRESS: _call_progressed,
    Type.TOOL_CALL_RESULT: _call_ended,
    Type.TOOL_CALL_END: _call_ended,
    Type.ERROR: _call_ended,
    Type.CALL_STACK: _stack_taken,
    Type.SUBPROCESS_START: _subprocess_changed,
    Type.SUBPROCESS_END: _subprocess_changed,
    Type.MODEL_REQUEST_START: _request_started,
    Type.MODEL_DELTA: _request_wrote,
    Type.MODEL_REQUEST_END: _request_ended,
    Type.MODEL_COST: _request_priced,
    Type.REQUEST_HELD: gate_events.hold,
    Type.REQUEST_RELEASED: gate_events.release,
    Type.GATE_STATE: gate_events.set_status,
    Type.GROUP_END: _group_ended,
    Type.DELTA_TEXT: _text_written,
    Type.STREAM_END: _reply_ended,
    Type.USER_MESSAGE: _user_wrote,
    Type.TODO_UPDATED: _plan_updated,
    Type.APPROVAL_REQUEST: _question_asked,
    Type.APPROVAL_RESULT: _question_answered,
    Type.CONSOLE_OUTPUT: _console_written,
    Type.OUTPUT_SHED: _output_shed,
    Type.NOTICE: _noticed,
    Type.RUN_START: run_events.start,
    Type.RUN_END: run_events.end,
}
