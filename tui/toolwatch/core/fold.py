"""`fold`: the compositor's batch form, and the only way from one `Run` to the next."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import Any

from toolwatch.core.compositor import (
    INTERRUPTED,
    RUNNING,
    UNNAMED,
    Lines,
    ProgressLine,
    correlation_id,
    error_of,
    transition,
    type_of,
    with_output,
)
from toolwatch.core.events import PROGRESS, StreamEvent, StreamEventType, payload
from toolwatch.core.ledger import Ledger
from toolwatch.core.run import Call, Question, Reply, Run
from toolwatch.core.text import keep_ends, one_line
from toolwatch.core.values import as_fraction, as_number, as_text

_OTHER_LINES = 1_000  # Feed lines held that are no call's: plan steps, questions and anonymous output.
_NOTICES = 50
_REPLIES = 200
_USAGE = ("input_tokens", "output_tokens", "cost_usd", "duration_s")
_MAX_TIME = 1e12


def fold(run: Run, events: Iterable[StreamEvent]) -> Run:
    """The run after `events`. Pure: any split of the same events into batches gives an equal `Run`.

    The containers are copied once a batch, so fold about a thousand events at a time, or a whole stream at once.
    """
    draft = copy(run)
    draft.calls, draft.running, draft.lines = run.calls.copy(), run.running.copy(), run.lines.copy()
    draft.successes, draft.failures = run.successes.copy(), run.failures.copy()
    draft.questions, draft.signatures, draft.console = run.questions.copy(), run.signatures.copy(), run.console.copy()
    ledger, lines, calls = Ledger(draft), draft.lines, draft.calls
    talking: dict[str | None, tuple[Call, list[str]]] = {}
    """While only progress comes, the calls that it was for, each with the texts that its line has yet to show."""

    def join(key: str | None) -> tuple[Call, list[str]] | None:
        if key in lines and lines[key].name and (call := ledger.edit(key)) and call.name is not UNNAMED:
            return talking.setdefault(key, (call, []))
        return None

    key: str | None
    now: float | None
    for event in events:
        kind, now, talker = event.type, event.timestamp, None
        if kind is not PROGRESS and (kind := type_of(event)) not in _HANDLERS:
            continue
        key = correlation_id(event)
        if type(now) is not float or not -_MAX_TIME < now < _MAX_TIME:
            now = _usable_time(now)
        if kind is PROGRESS and event.agent_id is None and (talker := talking.get(key) or join(key)):
            text, fraction, stderr = _said(event)
        draft.events += 1
        if now is not None and (draft.latest is None or now > draft.latest):
            draft.latest = now
            if draft.started is None:
                draft.started = now
        if talker:
            ledger.progress(talker[0], now, text, fraction, stderr)
            if text:
                talker[1].append(text)
            continue
        if talking:
            _say_latest(lines, talking)
        line = transition(lines, kind, event, key, draft.events)
        _HANDLERS[kind](ledger, event, line if key is not None or kind in _QUESTION_TYPES else None, now)
        if len(lines) > len(calls) + 2 * _OTHER_LINES:
            for key in [key for key in lines if key not in calls and key not in draft.questions][:-_OTHER_LINES]:
                del lines[key]
    _say_latest(lines, talking)
    return draft


def _say_latest(lines: Lines, talking: dict[str | None, tuple[Call, list[str]]]) -> None:
    """Each text of a call replaces the one before in its line, so only the last that changes it needs working out."""
    for call, texts in talking.values():
        line = before = lines[call.id]
        while texts and line is before:
            line = lines[call.id] = with_output(before, texts.pop())
    talking.clear()


def _said(event: StreamEvent) -> tuple[str | None, float | None, bool]:
    """The text and the fraction of some output, and whether it was written to standard error."""
    text, metadata = event.content, payload(event.metadata)
    fraction = metadata.get("progress")
    if fraction is not None and (type(fraction) is not float or not 0.0 <= fraction <= 1.0):
        fraction = as_fraction(fraction)
    return text if text is None or type(text) is str else as_text(text), fraction, metadata.get("stream") == "stderr"


def _usable_time(timestamp: object) -> float | None:
    time = as_number(timestamp)
    return time if time is not None and abs(time) < _MAX_TIME else None


def _announced(ledger: Ledger, event: StreamEvent, line: ProgressLine | None, now: float | None) -> None:
    if line:
        ledger.call_for(line, event)


def _started(ledger: Ledger, event: StreamEvent, line: ProgressLine | None, now: float | None) -> None:
    if line:
        ledger.start(ledger.call_for(line, event), payload(event.tool_call), now)


def _output(ledger: Ledger, event: StreamEvent, line: ProgressLine | None, now: float | None) -> None:
    """Output that names no call goes to the console."""
    run, (text, fraction, stderr) = ledger.run, _said(event)
    if line:
        ledger.progress(ledger.call_for(line, event), now, text, fraction, stderr)
    elif text:
        run.console.add(text, stderr, run.limits.console_lines, run.limits.line_chars)


def _succeeded(ledger: Ledger, event: StreamEvent, line: ProgressLine | None, now: float | None) -> None:
    if line:
        ledger.succeed(ledger.call_for(line, event), payload(event.tool_call), now)


def _failed(ledger: Ledger, event: StreamEvent, line: ProgressLine | None, now: float | None) -> None:
    if line:
        ledger.fail(ledger.call_for(line, event), event, now)
    else:
        ledger.run.error = ledger.held_text(error_of(event)) or "the run failed"
        ledger.run.traceback = ledger.held_text(payload(event.metadata).get("traceback"), ledger.run.limits.reply_chars)


def _text(ledger: Ledger, event: StreamEvent, line: ProgressLine | None, now: float | None) -> None:
    run, parent = ledger.run, payload(event.metadata).get("parent_id")
    _hear(ledger, parent, now)
    if event.content is None:
        return
    new = Reply(as_text(event.content), _agent(event), bool(event.is_reasoning), parent is not None)
    replies = list(run.replies)
    at = next((at for at in reversed(range(len(replies))) if replies[at].agent == new.agent), None)
    if at is not None and replies[at][1:] == new[1:]:
        replies[at] = new._replace(text=keep_ends(replies[at].text + new.text, run.limits.reply_chars))
    else:
        replies.append(new._replace(text=keep_ends(new.text, run.limits.reply_chars)))
    run.replies = tuple(replies[-_REPLIES:])


def _reply_ended(ledger: Ledger, event: StreamEvent, line: ProgressLine | None, now: float | None) -> None:
    run, agent = ledger.run, _agent(event)
    run.replies = tuple(
        reply._replace(open=False) if reply.open and agent in (None, reply.agent) else reply for reply in run.replies
    )


def _question(ledger: Ledger, event: StreamEvent, line: ProgressLine | None, now: float | None) -> None:
    if line is None:
        return
    run, metadata = ledger.run, payload(event.metadata)
    if line.state == RUNNING:
        call = metadata.get("call_id") or payload(event.tool_call).get("id")
        text = ledger.held_text(event.content) or ""
        kind = as_text(metadata.get("kind") or "confirm")
        run.questions[line.id] = Question(line.id, text, kind, None if call is None else as_text(call))
    elif question := run.questions.pop(line.id, None):
        _hear(ledger, question.call, now)


def _shed(ledger: Ledger, event: StreamEvent, line: ProgressLine | None, now: float | None) -> None:
    count = int(as_number(payload(event.metadata).get("count")) or 0)
    ledger.run.shed += count
    if call := ledger.edit(correlation_id(event)):
        call.shed += count


def _noticed(ledger: Ledger, event: StreamEvent, line: ProgressLine | None, now: float | None) -> None:
    run, text = ledger.run, one_line(as_text(event.content or ""))
    if text and text not in run.notices:
        run.notices = (*run.notices[1 - _NOTICES :], text)


def _run_started(ledger: Ledger, event: StreamEvent, line: ProgressLine | None, now: float | None) -> None:
    ledger.run.title, ledger.run.over = one_line(as_text(event.content or "")), False


def _run_ended(ledger: Ledger, event: StreamEvent, line: ProgressLine | None, now: float | None) -> None:
    run, metadata = ledger.run, payload(event.metadata)
    for key in list(reversed(run.running)):
        if call := ledger.edit(key):
            ledger.finish(call, INTERRUPTED, run.latest)
    run.over, run.cut_short = True, bool(metadata.get("interrupted"))
    run.questions.clear()
    if (code := as_number(metadata.get("exit_code"))) is not None:
        run.exit_code = int(code)
    given = {name: number for name in _USAGE if (number := as_number(metadata.get(name))) is not None}
    run.usage = run.usage | given


def _feed_only(ledger: Ledger, event: StreamEvent, line: ProgressLine | None, now: float | None) -> None:
    """The transition has done all there is to do."""


def _hear(ledger: Ledger, key: object, now: float | None) -> None:
    if (call := ledger.edit(key)) and call.state == RUNNING:
        call.heard = now


def _agent(event: StreamEvent) -> str | None:
    return None if event.agent_id is None else one_line(as_text(event.agent_id))


_QUESTION_TYPES = (StreamEventType.APPROVAL_REQUEST, StreamEventType.APPROVAL_RESULT)
_HANDLERS: dict[Any, Callable[[Ledger, StreamEvent, ProgressLine | None, float | None], None]] = {
    StreamEventType.DELTA_TOOL_CALL: _announced,
    StreamEventType.TOOL_CALL_START: _started,
    StreamEventType.TOOL_PROGRESS: _output,
    StreamEventType.TOOL_CALL_RESULT: _succeeded,
    StreamEventType.TOOL_CALL_END: _succeeded,
    StreamEventType.ERROR: _failed,
    StreamEventType.DELTA_TEXT: _text,
    StreamEventType.STREAM_END: _reply_ended,
    StreamEventType.TODO_UPDATED: _feed_only,
    StreamEventType.APPROVAL_REQUEST: _question,
    StreamEventType.APPROVAL_RESULT: _question,
    StreamEventType.CONSOLE_OUTPUT: _output,
    StreamEventType.OUTPUT_SHED: _shed,
    StreamEventType.NOTICE: _noticed,
    StreamEventType.RUN_START: _run_started,
    StreamEventType.RUN_END: _run_ended,
}
