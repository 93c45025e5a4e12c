"""What the gate's events do: they hold and release requests, and say how the limits stand."""

from toolwatch.core.feed.details import RUNNING, to_display_line
from toolwatch.core.fold.budget import charge, size_of
from toolwatch.core.fold.draft import Draft
from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.gate import MISS, PAUSED, GateStatus, HeldRequest, LimitUse
from toolwatch.protocol.events import StreamEvent, metadata_of
from toolwatch.protocol.payloads import GateMetadata, HeldMetadata, ReleasedMetadata


def set_status(draft: Draft, event: StreamEvent, now: float | None) -> None:
    metadata = metadata_of(event, GateMetadata)
    limits = (
        LimitUse(to_display_line(given["name"]), limit, given.get("used") or 0, bool(given.get("estimated")))
        for given in metadata.get("limits") or ()
        if (limit := given.get("limit")) is not None
    )
    draft.run.gate = GateStatus(
        limits=tuple(limits),
        paused=bool(metadata.get("paused")),
        replaying=bool(metadata.get("replaying")),
        asking=to_display_line(metadata.get("asking")) or None,
        request_id=metadata.get("request_id"),
        raise_to=metadata.get("raise_to"),
        stopped_by=to_display_line(metadata.get("stopped_by")) or None,
        reason=draft.held_text(event.content) or "",
    )


def hold(draft: Draft, event: StreamEvent, now: float | None) -> None:
    metadata = metadata_of(event, HeldMetadata)
    call = draft.edit(metadata.get("request_id"))
    if not (call and call.request and call.state == RUNNING):
        return
    reason = metadata.get("held_for") or PAUSED
    draft.run.held[call.id] = HeldRequest(reason, bool(metadata.get("can_reuse")))
    if reason == MISS:
        difference = f"{to_display_line(metadata.get('difference'))}\n{draft.held_text(event.content) or ''}"
        call.request.difference = difference.rstrip()
        charge(draft, call, size_of(difference))
    draft.update_activity(now)


def release(draft: Draft, event: StreamEvent, now: float | None) -> None:
    run, metadata = draft.run, metadata_of(event, ReleasedMetadata)
    call = draft.edit(metadata.get("request_id"))
    if not (call and call.request and call.state == RUNNING):
        return
    _end_hold(draft, call, now)
    request, outcome = call.request, metadata.get("outcome")
    if request.refused or request.replayed:
        return
    if outcome == "refused":
        request.refused = True
        run.refused_requests += 1
    elif outcome in ("replayed", "reused"):
        request.replayed, request.saved_usd = True, metadata.get("saved_usd")
        request.cost_usd, request.cost_stated = 0.0, True  # It is exact, so no estimate may replace it.
        if outcome == "reused" and request.difference is None:
            request.difference = ""
        run.replayed_requests += 1
        if request.saved_usd is not None:
            run.saved_usd = (run.saved_usd or 0.0) + request.saved_usd


def withdraw_if_held(draft: Draft, call: Call, request: Request, now: float | None) -> None:
    """For a request that is ending. The program may give up on one before the gate has decided."""
    if call.id in draft.run.held:
        request.withdrawn = True
        draft.run.withdrawn_requests += 1
        _end_hold(draft, call, now)


def _end_hold(draft: Draft, call: Call, now: float | None) -> None:
    """A request's own time starts when its hold ends, however that comes about."""
    if draft.run.held.pop(call.id, None):
        if now is not None:
            call.started = call.last_active = now
        draft.run.shape += 1
        draft.update_activity(now)
