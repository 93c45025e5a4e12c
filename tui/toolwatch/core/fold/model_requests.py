"""What the events of a model request do to its `Call`, to the replies and to the totals."""

from toolwatch.core.feed.details import DONE, ERROR, INTERRUPTED, RUNNING, error_detail, to_display_line
from toolwatch.core.fold.budget import charge, side_share, size_of
from toolwatch.core.fold.continuing import join_conversation, note_reply
from toolwatch.core.fold.draft import Draft
from toolwatch.core.fold.measuring import measure_by_tokens, measure_prompt
from toolwatch.core.fold.prompt_edits import find_edit
from toolwatch.core.model.call import THINKING, WAITING, WRITING, WRITING_CALL, AskedCall, Call, Request, Stretch
from toolwatch.core.model.fingerprints import fingerprints
from toolwatch.core.model.run import Run
from toolwatch.core.model.statistics import Usage
from toolwatch.core.model.time_totals import MODEL, OTHER, PERSON, STARTUP
from toolwatch.protocol.events import StreamEvent, metadata_of
from toolwatch.protocol.payloads import (
    CostMetadata,
    ModelDeltaMetadata,
    PartFields,
    RequestEndMetadata,
    RequestStartMetadata,
)
from toolwatch.values.text import cut_at_word, keep_ends

_UNNAMED = "model"
_NO_USAGE = Usage()
_MOST_REASONS = 5
_REASON_CHARS = 120


def request_for(draft: Draft, event: StreamEvent) -> tuple[Call, Request] | None:
    """The request that an event is about, made if this is the first of it. `None` if the id is a tool call's."""
    run, metadata = draft.run, metadata_of(event, RequestStartMetadata)
    if not (key := metadata.get("request_id")):
        return None
    call = draft.edit(key)
    if call is None:
        call = draft.add(key, to_display_line(metadata.get("model")) or _UNNAMED)
        run.requests += 1
        call.request = Request(number=run.requests)
        run.running_requests[key] = None
    return (call, call.request) if call.request else None


def start(draft: Draft, call: Call, request: Request, event: StreamEvent, now: float | None) -> None:
    run, metadata = draft.run, metadata_of(event, RequestStartMetadata)
    draft.attribute(call, event)
    draft.place(call, metadata.get("parent_id"), now)
    draft.update_activity(now)
    request.reported_late_s = run.timing.counted_s - draft.wall_s(now)
    request.api = to_display_line(metadata.get("api")) or None
    request.provider = to_display_line(metadata.get("provider")) or None
    request.host = to_display_line(metadata.get("host")) or None
    request.stream = metadata.get("stream") is True
    request.calls_reported = bool(metadata.get("calls_reported"))
    request.forced_call = bool(metadata.get("forced_call"))
    request.previous, request.reused = metadata.get("previous_id"), _reused(metadata)
    previous = run.calls.get(request.previous or "")
    if previous and previous.request:
        request.system, request.tools = previous.request.system, previous.request.tools
        call.trimmed = previous.trimmed and (metadata.get("system") is None or metadata.get("tools") is None)
    _hold_prompt(draft, call, request, metadata)
    join_conversation(draft, call, request, metadata.get("thread"))
    if not request.calls_reported or request.messages:
        request.size, request.cache_asked = measure_prompt(run, request, metadata), bool(metadata.get("cache_asked"))
        request.edit = request.edit or find_edit(run, request)
    draft.conversations.count_request(call, request)
    if previous and previous.state == ERROR and not request.messages:
        _note_retry(draft, previous.id, request, now)


def write(draft: Draft, call: Call, request: Request, event: StreamEvent, now: float | None) -> None:
    run, piece = draft.run, event.content
    writing_call = metadata_of(event, ModelDeltaMetadata).get("writing_call")
    if not piece and not writing_call:
        return
    if request.phase == WAITING and request.stream and now is not None and call.started is not None:
        request.first_token_s = max(now - call.started, 0.0)
    if now is not None:
        call.last_active = now
    if not piece:
        request.phase, request.writing_call = WRITING_CALL, to_display_line(writing_call)
        return
    limit = run.limits.reply_chars
    if event.is_reasoning:
        before = request.streamed_reasoning
        request.phase, request.streamed_reasoning = THINKING, (after := before.plus(piece, limit))
    else:
        before = request.streamed_text
        request.phase, request.streamed_text = WRITING, (after := before.plus(piece, limit))
    call.trimmed |= after.written > limit
    charge(draft, call, after.size - before.size)
    draft.bookkeeping.replies.write((call.id, call.agent, call.parent), piece, event.is_reasoning, limit)
    draft.bookkeeping.replies.trim(side_share(run.limits))


def end(draft: Draft, call: Call, request: Request, event: StreamEvent, now: float | None) -> None:
    """A second end restates the first: a transcript writes one reply over several lines, with growing usage."""
    metadata, counted = metadata_of(event, RequestEndMetadata), _usage(call, request)
    status = metadata.get("status")
    request.status = status if isinstance(status, int) else request.status
    request.reply_model = to_display_line(metadata.get("model")) or request.reply_model
    request.response_id = to_display_line(metadata.get("response_id")) or request.response_id
    request.stop_reason = to_display_line(metadata.get("stop_reason")) or request.stop_reason
    if metadata.get("truncated") and not request.truncated:
        request.truncated = True
        draft.run.truncated_requests += 1
    request.unreadable, request.retry_after_s = bool(metadata.get("unreadable")), metadata.get("retry_after_s")
    request.input_tokens = metadata.get("input_tokens")
    request.cached_tokens = metadata.get("cached_tokens")
    request.output_tokens = metadata.get("output_tokens")
    if request.calls_reported and not request.length:
        request.size = measure_by_tokens(draft.run, request)
    if (earlier := draft.edit(request.follows)) and earlier.request:
        earlier.request.fingerprints = fingerprints(draft.run, earlier.request)
    if calls := (metadata.get("calls") or [])[len(request.asked) :]:
        request.asked += tuple(
            AskedCall(new.get("id") or None, to_display_line(new["name"]), new.get("arguments")) for new in calls
        )
        charge(draft, call, size_of(calls))
    if call.state != RUNNING:
        _extend(draft, call, request, now)
        _recount_usage(draft, call, request, counted)
        return
    if call.name is _UNNAMED and request.reply_model:
        call.name = request.reply_model
    call.error = draft.held_text(event.error) or None
    charge(draft, call, 2 * size_of(call.error))
    if metadata.get("interrupted"):
        state, call.detail = INTERRUPTED, ", ".join(filter(None, [INTERRUPTED, to_display_line(call.error)]))
    elif event.error is not None or (request.status or 0) >= 400:
        state, call.detail = ERROR, error_detail(call.error or "")
    else:
        state = DONE
    finish(draft, call, request, state, now)


def finish(draft: Draft, call: Call, request: Request, state: str, now: float | None) -> None:
    run, counted = draft.run, _usage(call, request)
    del run.running_requests[call.id]
    draft.finish(call, state, now)
    draft.update_activity(now)
    _recount_usage(draft, call, request, counted)
    late_s = min(request.reported_late_s, call.duration or 0.0)
    late_s -= run.timing.move(late_s, OTHER, MODEL)
    if run.requests == 1:
        run.timing.move(late_s, STARTUP, MODEL)
    request.other_s_at_end, request.person_s_at_end = run.timing.seconds[OTHER], run.timing.seconds[PERSON]
    if state != DONE and request.streamed_text.written:
        draft.bookkeeping.replies.mark_unfinished(call.id)
    draft.bookkeeping.replies.close((call.id, call.agent, call.parent))
    if state == ERROR:
        run.failed_requests += 1
        draft.bookkeeping.replies.discard(call.id)  # The next attempt writes it again. The request keeps its own text.
    else:
        note_reply(draft, call, request)


def set_cost(draft: Draft, event: StreamEvent) -> None:
    """A later cost replaces an earlier one, but an estimate never replaces what the provider stated."""
    run, metadata = draft.run, metadata_of(event, CostMetadata)
    cost, unpriced = (
        metadata.get("cost_usd"),
        cut_at_word(to_display_line(metadata.get("unpriced")), _REASON_CHARS) or None,
    )
    stated = cost is not None and bool(metadata.get("stated"))
    call = draft.edit(metadata.get("request_id"))
    if call and (request := call.request):
        if (request.cost_stated and not stated) or (cost is None and unpriced is None):
            return
        counted = _usage(call, request)
        request.cost_usd, request.cost_stated, request.unpriced = cost, stated, unpriced
        _recount_usage(draft, call, request, counted)
    elif cost is not None and run.usage.without_cost:  # Its request is no longer held.
        late = Usage(cost_usd=cost, without_cost=-1, partly_priced=bool(unpriced), stated_usd=cost if stated else None)
        run.usage = run.usage.plus(late)
    if unpriced:
        _note_unpriced(run, unpriced)


def count_unread(run: Run) -> None:
    """A request was made that has no row, so every total is incomplete."""
    run.usage = run.usage.plus(Usage(without_tokens=1, without_cost=1))
    _note_unpriced(run, "a model request that could not be read")


def _note_unpriced(run: Run, reason: str) -> None:
    if reason not in run.unpriced and len(run.unpriced) < _MOST_REASONS:
        run.unpriced += (reason,)


def _reused(metadata: RequestStartMetadata) -> tuple[Stretch, ...]:
    stretches = [Stretch(0, 0, kept)] if (kept := metadata.get("kept")) else []
    for given in metadata.get("reused") or ():
        if given["count"]:
            stretches.append(Stretch(given["at"], given["previous_at"], given["count"]))
    return tuple(stretches)


def _hold_prompt(draft: Draft, call: Call, request: Request, metadata: RequestStartMetadata) -> None:
    limit = draft.run.limits.reply_chars

    def held(text: str) -> str:
        call.trimmed |= len(text) > limit
        return keep_ends(text, limit)

    def held_part(part: PartFields) -> PartFields:
        return part | {"text": held(text)} if (text := part.get("text")) else part

    request.settings = settings if isinstance(settings := metadata.get("settings"), dict) else None
    size = size_of(request.settings)
    if messages := metadata.get("messages"):
        request.messages = tuple(message | {"parts": list(map(held_part, message["parts"]))} for message in messages)
        request.message_count = len(messages)
        size += size_of(request.messages)
    if (system := metadata.get("system")) is not None:
        request.system = held(system) or None
        size += size_of(request.system)
    if (tools := metadata.get("tools")) is not None:
        request.tools = tuple(tools)
        size += size_of(tools)
    charge(draft, call, size)


def _note_retry(draft: Draft, failed_id: str, retry: Request, now: float | None) -> None:
    """The wait between two attempts is caused by the provider, so it counts as the model's time."""
    failed = draft.edit(failed_id)
    if failed and failed.request and failed.request.retried_after_s is None:
        retry.attempt = failed.request.attempt + 1
        if now is not None and failed.ended is not None:
            failed.request.retried_after_s = max(now - failed.ended, 0.0)
            draft.run.timing.explain(failed.request.other_s_at_end, MODEL)


def _extend(draft: Draft, call: Call, request: Request, now: float | None) -> None:
    run = draft.run
    draft.bookkeeping.replies.close((call.id, call.agent, call.parent))
    if now is None or call.ended is None or now <= call.ended or (before := call.duration) is None:
        return
    call.ended = now
    figures = draft.statistics_of(call)
    figures.add_duration(before, -1)
    figures.add_duration(call.duration or 0.0)
    draft.rank(call)
    draft.update_activity(now)
    run.timing.explain(request.other_s_at_end, MODEL)
    run.shape += 1


def _usage(call: Call, request: Request) -> Usage:
    """What a request adds to the totals. One that was refused before it wrote anything leaves no gap in them."""
    if call.state == RUNNING or request.withdrawn:
        return _NO_USAGE
    accepted = call.state != ERROR or request.status == 200
    answered = accepted or request.phase != WAITING or request.input_tokens is not None
    return Usage(
        request.input_tokens,
        request.cached_tokens,
        request.output_tokens,
        request.cost_usd,
        without_tokens=int(answered and (request.input_tokens is None or request.output_tokens is None)),
        without_cost=int(answered and request.cost_usd is None),
        partly_priced=int(request.cost_usd is not None and request.unpriced is not None),
        stated_usd=request.cost_usd if request.cost_stated else None,
    )


def _recount_usage(draft: Draft, call: Call, request: Request, counted: Usage) -> None:
    """Bring the totals of the run, group, model and calling tool up to date. They had `counted` for this request."""
    run, change = draft.run, _usage(call, request)
    if counted is not _NO_USAGE:
        change = change.minus(counted)
    if call.number not in draft.bookkeeping.in_stated_total:
        run.usage = run.usage.plus(change)
    draft.conversations.count_reply(call, request, change)
    if call.group:
        group = draft.group(call.group)
        run.held_groups[group.name] = group._replace(usage=group.usage.plus(change))
    parent = run.calls.get(call.parent or "")
    for owner in (call, parent) if parent else (call,):
        figures = draft.statistics_of(owner)
        figures.usage = figures.usage.plus(change)
