"""Rows for tool calls that nobody reports, read from a model's reply and from the results in the next request.

A row opens when the reply asks for the call, and is only a guess until its result is sent back. It is taken away
if the call itself is reported, or if the program goes on without answering, as it does with structured output.
A row stays if its command was seen to run as a subprocess. A batch is the calls that one reply asked for.
"""

from collections.abc import Iterator
from itertools import chain, islice

from toolwatch.core.feed.compositor import update_call_line
from toolwatch.core.feed.details import RUNNING, outcome_of, with_cause
from toolwatch.core.fold import matching, tool_calls
from toolwatch.core.fold.batch_time import count_batch
from toolwatch.core.fold.budget import charge
from toolwatch.core.fold.draft import Draft
from toolwatch.core.fold.matching import Likeness
from toolwatch.core.model.call import AskedCall, Call, Origin, Request
from toolwatch.core.model.run import Run
from toolwatch.protocol.events import StreamEvent, StreamEventType, metadata_of
from toolwatch.protocol.inferred import BY_COMMAND, GUESSED, PROXY_PID, inferred_row_id
from toolwatch.protocol.payloads import ErrorMetadata, PartFields, ToolCallFields
from toolwatch.values.json_data import as_text
from toolwatch.values.tracebacks import functions_in

_MOST_UNANSWERED = 500
_MOST_TOOLS_KNOWN = 1_000
_LOOK_BACK = 200


def open_batch(draft: Draft, call: Call, request: Request) -> None:
    """Open a row for each call that the reply asked for, unless the program is known to report that tool itself."""
    run = draft.run
    run.unanswered[call.id] = call.origin
    # A framework may start a call while the reply is still being read.
    since = list(islice(reversed(run.calls.values()), min(run.calls_made - call.number - 1, _LOOK_BACK)))
    for other in reversed(since):
        is_unclaimed = other.number > call.number and not (other.request or other.inferred or other.asked_by)
        if is_unclaimed and (early := draft.edit(other.id)):
            claim(draft, early)
    if request.calls_reported or request.forced_call or (call.pid, None) in draft.bookkeeping.exactly_seen:
        expected = []
    else:
        expected = [
            at
            for at in _open_places(run, request)
            if (call.pid, request.asked[at].name) not in draft.bookkeeping.exactly_seen
        ]
    for at in expected:
        _open_row(draft, call, request, at)
        draft.bookkeeping.with_guesses[call.id] = call.origin
    if len(run.unanswered) > _MOST_UNANSWERED:
        _close_batch(draft, next(iter(run.unanswered)))


def claim(draft: Draft, call: Call) -> None:
    """If a reported call is one that a model asked for, it takes the place of the inferred row."""
    run = draft.run
    best, found = Likeness.NONE, None
    for key, origin in reversed(run.unanswered.items()):
        # A call that has only been announced, or only ended, does not say where it belongs.
        if call.begun and origin.pid != PROXY_PID and (origin.pid != call.pid or origin.group != call.group):
            continue
        if key in run.calls and (request := run.calls[key].request):
            for at in _open_places(run, request):
                if (likeness := matching.likeness(request.asked[at], call, origin.parent == call.parent)) > best:
                    best, found = likeness, (key, at)
        if best is Likeness.ID:
            break
    if found and (asker := draft.edit(found[0])) and (request := asker.request):
        _withdraw(draft, request, found[1])
        _set_row(request, found[1], call.id)
        tool_calls.set_asker(draft, call, asker)
        draft.conversations.assign_call(call)
        if (seen := (asker.pid, None if best is Likeness.ID else call.name)) not in draft.bookkeeping.exactly_seen:
            known = (
                draft.bookkeeping.exactly_seen
                if len(draft.bookkeeping.exactly_seen) < _MOST_TOOLS_KNOWN
                else frozenset()
            )
            draft.bookkeeping.exactly_seen = known | {seen}
        if not _open_places(run, request):
            del run.unanswered[asker.id]
            draft.bookkeeping.with_guesses.pop(asker.id, None)


def read_results(draft: Draft, call: Call, request: Request, now: float | None) -> None:
    """A new request ends the batch that it answers. If it answers none, the guesses before it were wrong."""
    if request.api == "embeddings":  # This is not a turn of a conversation: a search tool may make it.
        return
    run, origin, with_guesses = draft.run, call.origin, draft.bookkeeping.with_guesses
    if answered := _answered_batch(run, call, request):
        key, results = answered
        _end_batch(draft, key, {} if _asks_again(run.calls[key].request, request) else results, now)
    elif not matching.all_results(request.messages):
        for key in [key for key in _likeliest_first(with_guesses, request) if with_guesses[key] == origin]:
            if (asker := draft.edit(key)) and asker.request:
                _give_up(draft, asker.request, is_final=False)  # The batch stays: its results may yet come.
                if not any(_is_guess(run, asked) for asked in asker.request.asked):
                    del with_guesses[key]


def close_batches(
    draft: Draft, parent: str | None, killed: bool, now: float | None, crash: StreamEvent | None = None
) -> None:
    """No results will come for the requests of the call `parent`, or with `None`, for any."""
    run = draft.run
    for key in [key for key, origin in run.unanswered.items() if parent in (None, origin.parent)]:
        if killed and key in run.calls and (request := run.calls[key].request):
            _end_unanswered(draft, request, now, crash)
        _close_batch(draft, key)


def _likeliest_first(batches: dict[str, Origin], request: Request) -> Iterator[str]:
    """The batch that the request follows directly, and then the others from the latest back."""
    if request.previous in batches:
        yield request.previous
    yield from (key for key in reversed(batches) if key != request.previous)


def _answered_batch(run: Run, call: Call, request: Request) -> tuple[str, dict[int, PartFields]] | None:
    """Which batch a request answers, and the result for each call of it: by ids, or else by what was asked."""
    every_result, observation = matching.all_results(request.messages), matching.observation(request.messages)
    if not every_result and not observation:
        return None
    origin, (echoed, results) = call.origin, matching.latest_turn(request.messages)
    signature = [(part.get("name"), part.get("arguments")) for part in echoed]
    names = [name for name, _ in signature]

    followed = run.request(request.previous) if request.previous and request.previous not in run.unanswered else None
    if signature and followed and [(one.name, one.arguments) for one in followed.asked] == signature:
        return None  # Its calls were all reported, so that batch is closed. The results are not another batch's.

    def batches() -> Iterator[tuple[str, tuple[AskedCall, ...]]]:
        for key in _likeliest_first(run.unanswered, request):
            if run.unanswered[key][:2] == origin[:2] and (batch := run.request(key)):
                yield key, batch.asked

    def repeated() -> Iterator[tuple[str, tuple[AskedCall, ...]]]:
        return ((key, asked) for key, asked in batches() if [(one.name, one.arguments) for one in asked] == signature)

    for key, asked in chain(repeated(), batches()):
        # Older results are this batch's only if the request follows it directly; otherwise they are history.
        if paired := matching.by_id(asked, every_result if key == request.previous else results):
            return key, matching.by_name(asked, results, paired)
    fitting = (
        (key, asked)
        for key, asked in batches()
        if run.unanswered[key] == origin and (not names or names == [one.name for one in asked])
    )
    for key, asked in islice(chain(repeated(), fitting), 1):
        if paired := matching.by_name(asked, results, {}):
            return key, paired
        if observation:
            return key, dict.fromkeys(range(len(asked)), observation)
    return None


def _asks_again(earlier: Request | None, request: Request) -> bool:
    """The model must call its only tool once more. So no tool ran: structured output was sent back as not valid."""
    if earlier is None or not (earlier.forced_call and request.forced_call):
        return False
    return len(request.tools) <= 1 and request.tools == earlier.tools


def _end_batch(draft: Draft, key: str, results: dict[int, PartFields], now: float | None) -> None:
    run, asker = draft.run, draft.edit(key)
    if asker and (request := asker.request) and not request.calls_reported:
        places = [at for at in _open_places(run, request) if at in results]
        for at in places:
            row = draft.edit(request.asked[at].row) or _open_row(draft, asker, request, at)
            _end_row(draft, row, _result_event(results[at], now), now)
            if at == places[0]:
                count_batch(run, request, row)
    _close_batch(draft, key)


def _result_event(result: PartFields, now: float | None) -> StreamEvent:
    if result.get("is_error"):
        return StreamEvent(StreamEventType.ERROR, now, error=as_text(result.get("result") or "failed"))
    given = ToolCallFields(result=result.get("result"), errors_as_text=True)
    return StreamEvent(StreamEventType.TOOL_CALL_RESULT, now, tool_call=given)


def _open_row(draft: Draft, asker: Call, request: Request, at: int) -> Call:
    run, asked = draft.run, request.asked[at]
    key = inferred_row_id(asker.id, at)
    while key in run.calls:
        key += "+"
    row = draft.add(key, asked.name)
    row.inferred, row.batch_size, row.asked_by, row.arguments = True, len(request.asked), asker.id, asked.arguments
    row.agent, row.group, row.pid = asker.agent, asker.group, asker.pid
    draft.place(row, asker.parent, asker.ended)
    _set_row(request, at, key)
    run.latest_tool = row.name
    start = StreamEvent(StreamEventType.TOOL_CALL_START, asker.ended, tool_call=ToolCallFields(name=row.name))
    update_call_line(run.lines, key, start, RUNNING, "")
    return row


def _end_row(draft: Draft, row: Call, event: StreamEvent, now: float | None) -> None:
    outcome = outcome_of(event) if row.matched_by == GUESSED else with_cause(outcome_of(event), row.output)
    charge(draft, row, tool_calls.count_repeat(draft, row))
    update_call_line(draft.run.lines, row.id, event, outcome.state, outcome.detail)
    tool_calls.end(draft, row, event, outcome, now)


def _end_unanswered(draft: Draft, request: Request, now: float | None, crash: StreamEvent | None) -> None:
    """End the rows of a batch whose results will never come. Only a crash's traceback can tell which tool ran."""
    rows = list(_running_rows(draft, request))
    functions = functions_in(metadata_of(crash, ErrorMetadata).get("traceback") or "") if crash else set()
    crashed = [row for row in rows if row.name in functions]
    for row in rows:
        if crash and not crashed and row.matched_by != BY_COMMAND:
            row.started = None  # It may never have run.
        unseen = StreamEvent(StreamEventType.ERROR, now, metadata=ErrorMetadata(interrupted=True))
        _end_row(draft, row, crash if crash and len(crashed) == 1 and row is crashed[0] else unseen, now)
    if rows:
        count_batch(draft.run, request, rows[0])


def _close_batch(draft: Draft, key: str) -> None:
    run = draft.run
    run.unanswered.pop(key, None)
    draft.bookkeeping.with_guesses.pop(key, None)
    if (asker := draft.edit(key)) and asker.request:
        _give_up(draft, asker.request, is_final=True)
    else:  # The request is no longer held, so its rows have to be looked for.
        for row in [row for row in map(run.calls.__getitem__, run.running) if row.inferred and row.asked_by == key]:
            draft.remove(row.id)


def _give_up(draft: Draft, request: Request, is_final: bool) -> None:
    """No results have come. A row whose command ran ends as that did, and the others are taken away."""
    ended = []
    for at in _open_places(draft.run, request):
        row = draft.edit(request.asked[at].row)
        if row is None or row.matched_by != BY_COMMAND:
            _withdraw(draft, request, at)
        elif is_final or not row.subprocesses:
            now = draft.run.latest if row.subprocesses else row.last_active
            _end_row(draft, row, _end_of_command(row, now), now)
            ended.append(row)
    if ended:
        count_batch(draft.run, request, max(ended, key=lambda row: row.ended or 0.0))


def _end_of_command(row: Call, now: float | None) -> StreamEvent:
    if row.subprocesses or row.exit_code is None:
        return StreamEvent(StreamEventType.ERROR, now, metadata=ErrorMetadata(interrupted=True))
    given = ToolCallFields(result={"exit_code": row.exit_code}, summary=row.detail)
    return StreamEvent(StreamEventType.TOOL_CALL_RESULT, now, tool_call=given)


def _withdraw(draft: Draft, request: Request, at: int) -> None:
    if row := request.asked[at].row:
        draft.remove(row)
        if draft.run.latest_tool == request.asked[at].name and not draft.run.total:
            draft.run.latest_tool = None
        _set_row(request, at, None)


def _open_places(run: Run, request: Request) -> list[int]:
    """The places in `request.asked` of the calls that nobody is yet known to have run."""
    return [at for at, asked in enumerate(request.asked) if asked.row is None or _is_guess(run, asked)]


def _is_guess(run: Run, asked: AskedCall) -> bool:
    return asked.row is not None and asked.row in run.running and run.calls[asked.row].inferred


def _running_rows(draft: Draft, request: Request) -> Iterator[Call]:
    return filter(None, (draft.edit(asked.row) for asked in request.asked if _is_guess(draft.run, asked)))


def _set_row(request: Request, at: int, row: str | None) -> None:
    key, name, arguments, _ = request.asked[at]
    request.asked = (*request.asked[:at], AskedCall(key, name, arguments, row), *request.asked[at + 1 :])
