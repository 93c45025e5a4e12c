"""The middle of a call's row: what it is doing, or how it ended."""

import re

from rich.cells import cell_len

from toolwatch.core.analysis.notes import inference
from toolwatch.core.analysis.timing import elapsed, time_left
from toolwatch.core.analysis.waiting import may_be_retried
from toolwatch.core.feed.details import DONE, RUNNING
from toolwatch.core.model.call import Call, Request
from toolwatch.views.app.drawing.spans import Row, bar, fit_row, pulse, spread, width_of
from toolwatch.views.app.frame import Frame
from toolwatch.views.wording import call_words, gate_words, words

_WIDEST_BAR = 24
_NARROWEST_BAR = 6
_USUAL_BAR = 14
_FIGURE_CELLS = 11
"""For the percentage and the time left."""
_LEAST_DETAIL = 12
_LEAST_REQUEST_DETAIL = 28
_CHARS_PER_TOKEN = 4
_EXIT_STATUS = re.compile(r"^exit status -?\d+: ")
_EXCEPTION_CLASS = re.compile(r"^[\w.]+(Error|Exception): (?=\S+ \S)")
"""Only before a message of several words: `'id'` says nothing without its `KeyError`."""


def wanted_cells(frame: Frame, call: Call) -> int:
    """The preferred width of a tool call's status. A running call's does not change with its output."""
    notes = width_of(_notes(frame, call))
    if call.state == RUNNING:
        return notes + (0 if call.fraction is None else _FIGURE_CELLS) if notes else _NARROWEST_BAR + _FIGURE_CELLS
    detail = shortened_error(call.detail, 0) if call.failed else call.detail
    return cell_len(detail[:400]) + notes + bool(notes)


def tool_status(frame: Frame, call: Call, width: int) -> Row:
    notes = _notes(frame, call)
    if call.id in frame.notes.waiting:
        return fit_row([("waiting for you", "warning")], width)
    if call.state != RUNNING:
        detail = shortened_error(call.detail, width - width_of(notes) - bool(notes)) if call.failed else call.detail
        status: Row = [(detail, "text" if call.state == DONE else call.state)]
        return spread(status, notes, width) if notes else fit_row(status, width)

    figures: Row = [] if call.fraction is None else [(f" {words.percent(call.fraction):>4}", "text")]
    if call.fraction is not None and not notes and width >= _NARROWEST_BAR + _FIGURE_CELLS:
        left = time_left(call, frame.now)
        figures.append((f" {'' if left is None else f'~{words.clock(left + 0.999)}':>5}", "muted"))
    if notes:
        figures += [(" ", "text"), *notes]
    room = width - width_of(figures)
    beside_figures = width - _FIGURE_CELLS
    cells = min(room, _WIDEST_BAR, max(beside_figures // 2, min(beside_figures, _USUAL_BAR), _NARROWEST_BAR))
    if cells < _NARROWEST_BAR:
        return fit_row([(figures[0][0].lstrip(), figures[0][1]), *figures[1:]] if figures else [], width)
    drawn = pulse(elapsed(call, frame.now) or 0.0, cells) if call.fraction is None else bar(call.fraction, cells)
    if room - cells >= _LEAST_DETAIL:
        figures.append((f"  {call.detail}", "muted"))
    return fit_row([*drawn, *figures], width)


def request_status(frame: Frame, call: Call, request: Request, width: int) -> Row:
    """What it is doing or said, and at the right the wait after a failure, or else the figures that fit."""
    mark = gate_words.replay_mark(request)
    if hold := frame.run.held.get(call.id):
        return fit_row([(gate_words.hold(request, hold.reason), "warning")], width)
    if call.failed:
        problem = call_words.request_problem(call)
        wait = mark or _retry_wait(frame, call, request)
        fits = bool(wait) and width - len(wait) >= _LEAST_DETAIL
        return spread([(problem, call.state)], [(wait if fits else "", "warning")], width)
    detail = call_words.request_detail(call)
    if notes := _notes(frame, call):
        return spread([(detail, "text")], [*notes, (mark and f" · {mark}", "muted")], width)
    sent, received = words.tokens(request.input_tokens), words.tokens(request.output_tokens)
    figures = {
        "in": sent and f"{sent} in",
        "out": received and f"{received} out",
        "rate": "" if mark else _rate(frame, call, request),
        "cost": call_words.request_cost(request),
    }
    for dropped in ("rate", "out", "in", "" if mark else "cost", ""):
        right = " · ".join(filter(None, figures.values()))
        if len(right) + min(cell_len(detail), _LEAST_REQUEST_DETAIL) + 2 <= width:
            break
        figures.pop(dropped, None)
    return spread([(detail, "text" if call.state == RUNNING else "muted")], [(right and f" {right}", "muted")], width)


def shortened_error(error: str, width: int) -> str:
    """Where both do not fit, a cause tells more than an exit status, and a message more than its class."""
    for lesser in (_EXIT_STATUS, _EXCEPTION_CLASS):
        if cell_len(error) > width:
            error = lesser.sub("", error)
    return error


def _notes(frame: Frame, call: Call) -> Row:
    """Being inferred is a fact about the row, where the other notes are warnings."""
    warnings = " · ".join(note for note in frame.notes.on(call) if note != inference(call))
    row: Row = [(warnings, "warning")] if warnings else []
    if call.inferred:
        batch = f", batch of {call.batch_size}" if call.batch_size > 1 else ""
        if call.state == RUNNING and call.exit_code is not None and not call.subprocesses:
            batch = f", command exited {call.exit_code}"
        row.append((f"{' · ' if row else ''}inferred{batch}", "muted"))
    return row


def _retry_wait(frame: Frame, call: Call, request: Request) -> str:
    if request.retried_after_s is not None:
        return f"retried after {words.duration(request.retried_after_s)}"
    asked = words.duration(request.retry_after_s)
    if asked and not frame.run.over and may_be_retried(call, frame.now):
        return f"waiting {int((frame.now or 0.0) - (call.ended or 0.0))} s of {asked}"
    return asked and f"asked to wait {asked}"


def _rate(frame: Frame, call: Call, request: Request) -> str:
    """Output tokens a second. Providers count them only at the end, so until then it is estimated from the text."""
    seconds = elapsed(call, frame.now) or 0.0
    if request.output_tokens:
        return f"{request.output_tokens / seconds:.0f} tok/s" if seconds >= 0.1 else ""
    if call.state != RUNNING or request.first_token_s is None or seconds - request.first_token_s < 0.5:
        return ""
    tokens = (request.streamed_text.written + request.streamed_reasoning.written) / _CHARS_PER_TOKEN
    return f"~{tokens / (seconds - request.first_token_s):.0f} tok/s" if tokens else ""
