"""What the start and the end of a run do. A file may hold several runs, which add up to one `Run`."""

from toolwatch.core.feed.compositor import interrupt_lines
from toolwatch.core.feed.details import INTERRUPTED, to_display_line
from toolwatch.core.fold import gate_events, inference, model_requests, tool_calls
from toolwatch.core.fold.draft import Draft
from toolwatch.core.model.gate import GateStatus
from toolwatch.core.model.run import Run
from toolwatch.core.model.statistics import Usage
from toolwatch.protocol.events import FAILURE, StreamEvent, metadata_of
from toolwatch.protocol.payloads import ErrorMetadata, RunEndMetadata

_STATED_USAGE = ("input_tokens", "cached_tokens", "output_tokens", "cost_usd", "duration_s")
_SIGNAL_EXIT_CODES = range(129, 160)


def start(draft: Draft, event: StreamEvent, now: float | None) -> None:
    run = draft.run
    if run.over:
        run.earlier_runs += (run.ending,)
        draft.bookkeeping.earlier_usage, draft.bookkeeping.calls_before = run.usage, run.calls_made
        run.over, run.cut_short, run.exit_code, run.error, run.traceback = False, False, None, None, None
        run.gate = GateStatus()
        # If its clock has restarted, the new run goes on from where the last one stopped.
        run.clock_shift = None if event.timestamp is None else max((run.latest or 0.0) - event.timestamp, 0.0)
        draft.update_activity(None)
    run.title = to_display_line(event.content)


def end(draft: Draft, event: StreamEvent, now: float | None) -> None:
    run, metadata = draft.run, metadata_of(event, RunEndMetadata)
    run.over, run.cut_short = True, bool(metadata.get("interrupted"))
    if (code := metadata.get("exit_code")) is not None:
        run.exit_code = code
    draft.update_activity(run.latest)
    killed = run.cut_short or (code or 0) < 0 or code in _SIGNAL_EXIT_CODES
    if killed or run.error is None:
        inference.close_batches(draft, None, killed, run.latest)
    else:
        crash = StreamEvent(
            FAILURE, draft.bookkeeping.error_time, error=run.error, metadata=ErrorMetadata(traceback=run.traceback)
        )
        inference.close_batches(draft, None, True, draft.bookkeeping.error_time, crash)
    for key in list(reversed(run.running)):
        if call := draft.edit(key):
            call.detail = INTERRUPTED
            if call.request:
                gate_events.withdraw_if_held(draft, call, call.request, run.latest)
                model_requests.finish(draft, call, call.request, INTERRUPTED, run.latest)
            else:
                tool_calls.finish(draft, call, INTERRUPTED, run.latest)
    interrupt_lines(run.lines)
    run.questions.clear()
    run.gate = run.gate._replace(asking=None)
    for author in list(draft.bookkeeping.replies.writing):
        draft.bookkeeping.replies.close(author)
    draft.update_activity(run.latest)
    stated = Usage(
        input_tokens=metadata.get("input_tokens"),
        cached_tokens=metadata.get("cached_tokens"),
        output_tokens=metadata.get("output_tokens"),
        cost_usd=metadata.get("cost_usd"),
        duration_s=metadata.get("duration_s"),
    )
    run.usage = _with_stated_usage(run, stated)


def _with_stated_usage(run: Run, stated: Usage) -> Usage:
    """A total that the source states replaces the sum over this run's requests."""
    total = run.bookkeeping.earlier_usage.plus(stated)
    changes = {name: getattr(total, name) for name in _STATED_USAGE if getattr(stated, name) is not None}
    if stated.input_tokens is not None and stated.output_tokens is not None:
        changes["without_tokens"] = total.without_tokens
    if stated.cost_usd is not None:
        changes |= {name: getattr(total, name) for name in ("without_cost", "partly_priced", "stated_usd")}
        run.bookkeeping.in_stated_total = range(run.bookkeeping.calls_before, run.calls_made)
    return run.usage._replace(**changes)
