"""What the events of a tool call do to its `Call` and to its line of the feed."""

from itertools import islice

from toolwatch.core.feed.compositor import UNNAMED, update_call_line
from toolwatch.core.feed.details import DONE, ERROR, INTERRUPTED, RUNNING, Outcome, progress_detail, to_display_line
from toolwatch.core.fold.budget import charge, size_of, size_of_text
from toolwatch.core.fold.draft import Draft
from toolwatch.core.model.call import Call, Stack, StackFrame, Subprocess
from toolwatch.core.model.output import line_type
from toolwatch.protocol.events import StreamEvent, call_of, metadata_of
from toolwatch.protocol.inferred import GUESSED
from toolwatch.protocol.payloads import ErrorMetadata, OutputMetadata, StackMetadata, SubprocessMetadata
from toolwatch.values.json_data import canonical_json, was_cut
from toolwatch.values.text import keep_ends

_SIGNATURES = 5_000
_MOST_FRAMES = 200
_MOST_SUBPROCESSES = 100
_SOURCE_CHARS = 300


def call_for(draft: Draft, key: str, event: StreamEvent) -> Call | None:
    """The tool call that an event is about, made if this is the first of it. `None` if the id is a request's."""
    call = draft.edit(key)
    if call is None:
        call = draft.add(key, to_display_line(call_of(event).get("name")) or UNNAMED)
        draft.run.latest_tool = call.name
    elif call.request:
        return None
    elif call.name is UNNAMED and call.state == RUNNING:
        call.name = to_display_line(call_of(event).get("name")) or UNNAMED
    if not call.begun or (event.agent_id is not None and call.agent is None):
        draft.attribute(call, event)
    return call


def start(draft: Draft, call: Call, event: StreamEvent, now: float | None) -> None:
    given = call_of(event)
    if call.arguments is None and given.get("arguments") is not None:
        call.arguments = given["arguments"]
        charge(draft, call, count_repeat(draft, call))
    if call.state == RUNNING and not call.begun:
        _begin(draft, call, given.get("parent_id"), now)


def progress(draft: Draft, call: Call, event: StreamEvent, now: float | None) -> None:
    run, text, metadata = draft.run, event.content, metadata_of(event, OutputMetadata)
    detail = progress_detail(text)
    update_call_line(run.lines, call.id, event, RUNNING, detail)
    if call.state == RUNNING:
        if not call.begun:
            _begin(draft, call, None, now)
        call.last_active = now
        if detail:
            call.detail = detail
        fraction = metadata.get("progress")
        if fraction is None:
            if metadata.get("no_fraction"):
                call.fraction = call.pace = call.advanced = None
        elif fraction != call.fraction:
            _advance(call, fraction, now)
    if text:
        output, limits = call.output, run.limits
        before = output.size
        output.add(text, line_type(metadata), limits.call_lines, limits.line_chars)
        draft.bookkeeping.call_bytes += output.size - before


def end(draft: Draft, call: Call, event: StreamEvent, outcome: Outcome, now: float | None) -> None:
    """A call may be ended twice. A failure then wins over a success, in either order."""
    if call.state == INTERRUPTED or (call.state == ERROR and outcome.state == DONE):
        return
    given, size = call_of(event), 0
    if call.arguments is None and given.get("arguments") is not None:
        call.arguments = given["arguments"]
        size += size_of(call.arguments)
    if (result := given.get("result")) is not None:
        call.result = result
        size += size_of(result)
    if outcome.state != DONE:
        call.error = draft.held_text(outcome.error) or call.error
        call.traceback = draft.held_text(metadata_of(event, ErrorMetadata).get("traceback")) or call.traceback
        size += size_of(call.error) + size_of(call.traceback)
    if outcome.detail or call.state != outcome.state:
        call.detail = outcome.detail
    charge(draft, call, size + 2 * size_of(call.detail))  # The feed holds the detail too.
    if call.state == RUNNING:
        finish(draft, call, outcome.state, now)
    elif call.state == DONE and outcome.state != DONE:
        _fail_after_success(draft, call)


def finish(draft: Draft, call: Call, state: str, now: float | None) -> None:
    run = draft.run
    if state == DONE:
        run.done += 1
    elif state == ERROR:
        run.errors += 1
    else:
        run.interrupted += 1
    if state != INTERRUPTED:
        call.subprocesses = ()
    if call.begun and not call.inferred:
        change = 0 if call.running_children else -1
        if call.depth and (parent := _running_parent(draft, call)):
            parent.running_children -= 1
            change += not parent.running_children
        run.timing.change_working(change, now)
    draft.finish(call, state, now)
    draft.update_activity(now)


def count_repeat(draft: Draft, call: Call) -> int:
    """Set `call.repeat`, and return the size of its arguments, which is measured on the same JSON text."""
    signatures, arguments = draft.bookkeeping.signatures, canonical_json(call.arguments)
    if "…" in arguments and was_cut(call.arguments):  # They may differ in the part that was cut.
        return size_of_text(arguments)
    signature = _signature(draft, call, arguments)
    call.repeat = signatures[signature] = signatures.pop(signature, 0) + 1
    if len(signatures) > 2 * _SIGNATURES:
        draft.bookkeeping.signatures = dict(islice(signatures.items(), _SIGNATURES, None))
    return size_of_text(arguments)


def set_asker(draft: Draft, call: Call, asker: Call) -> None:
    """A reported call is counted before it is known who asked for it. Move its count to that conversation."""
    signatures, counted = draft.bookkeeping.signatures, _signature(draft, call, canonical_json(call.arguments))
    call.asked_by = asker.id
    if call.arguments is not None and signatures.get(counted):
        signatures[counted] -= 1
        count_repeat(draft, call)


def _signature(draft: Draft, call: Call, arguments: str) -> int:
    asker = draft.run.calls.get(call.asked_by or "")
    conversation = asker.request.conversation if asker and asker.request else None
    return hash((call.name, call.group, conversation, arguments))


def set_stack(draft: Draft, call: Call, event: StreamEvent, now: float | None) -> None:
    metadata = metadata_of(event, StackMetadata)
    frames = tuple(
        StackFrame(
            to_display_line(frame["file"]),
            frame.get("line"),
            to_display_line(frame["function"]),
            keep_ends(to_display_line(frame["source"]), _SOURCE_CHARS),
            frame["user"],
        )
        for frame in (metadata.get("frames") or [])[-_MOST_FRAMES:]
    )
    replaced = size_of(call.stack)
    call.stack = Stack(
        frames, to_display_line(metadata.get("unavailable")) or None, draft.run.latest if now is None else now
    )
    charge(draft, call, max(size_of(call.stack) - replaced, 0))


def set_subprocess(call: Call, event: StreamEvent, running: bool, now: float | None) -> None:
    metadata = metadata_of(event, SubprocessMetadata)
    if call.state != RUNNING or (pid := metadata.get("pid")) is None:
        return
    others = tuple(process for process in call.subprocesses[-_MOST_SUBPROCESSES:] if process.pid != pid)
    call.subprocesses = (*others, Subprocess(pid, to_display_line(metadata.get("command")))) if running else others
    call.ended_by_person |= bool(metadata.get("ended_by_person"))
    if call.inferred:
        call.exit_code = metadata.get("exit_code")
        if running and call.matched_by != GUESSED:
            call.matched_by = metadata.get("matched_by")
    if now is not None:
        call.last_active = now


def _begin(draft: Draft, call: Call, parent_id: str | None, now: float | None) -> None:
    draft.place(call, parent_id, now)
    change = 1
    if call.depth and (parent := _running_parent(draft, call)):
        change = int(parent.running_children > 0)
        parent.running_children += 1
    draft.run.timing.change_working(change, now)
    draft.update_activity(now)


def _running_parent(draft: Draft, call: Call) -> Call | None:
    parent = draft.edit(call.parent) if call.parent in draft.run.running else None
    return parent if parent and parent.number < call.number and not (parent.request or parent.inferred) else None


def _advance(call: Call, fraction: float, now: float | None) -> None:
    """A bar's rate is measured from the call's start, or from where the bar last went back."""
    if now is not None and (call.fraction is None or fraction < call.fraction):
        from_start = call.fraction is None and fraction > 0 and call.started is not None
        call.pace = (call.started or 0.0, 0.0) if from_start else (now, fraction)
    call.fraction, call.advanced = fraction, now


def _fail_after_success(draft: Draft, call: Call) -> None:
    run = draft.run
    draft.conversations.count_end(call, -1)
    call.state = ERROR
    draft.conversations.count_end(call)
    run.done, run.errors, run.shape = run.done - 1, run.errors + 1, run.shape + 1
    draft.statistics_of(call).failures += 1
    from_end = next(at for at, key in enumerate(reversed(run.successes), 1) if key == call.id)
    del run.successes[-from_end]
    run.failures.append(call.id)
    draft.rank(call)
