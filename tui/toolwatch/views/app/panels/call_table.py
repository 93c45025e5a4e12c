"""Calls: a row for each tool call and model request."""

from typing import NamedTuple

from rich.cells import cell_len

from toolwatch.core.analysis.timing import elapsed
from toolwatch.core.feed.details import ERROR, RUNNING
from toolwatch.core.model.call import Call
from toolwatch.core.model.run import Run
from toolwatch.views.app.calls.call_list import CallList, label
from toolwatch.views.app.calls.order import Listing, running_first
from toolwatch.views.app.drawing.spans import Row, fit, fit_end, fit_row, width_of
from toolwatch.views.app.drawing.wrapping import wrapped
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.panels.call_status import request_status, tool_status, wanted_cells
from toolwatch.views.wording import call_words, run_words, words

_TIME_CELLS = 8
_NARROW = 56
_GAP = "  "


class _Cells(NamedTuple):
    label: Row
    owner: str
    """Its group and its agent, where the run has several."""
    argument: str


class _Columns(NamedTuple):
    label: int = 0
    owner: int = 0
    argument: int = 0


class CallTable(CallList):
    def __init__(self) -> None:
        super().__init__("calls")
        self._widest = _Columns()
        """Columns only grow, or they would jump as rows come and go."""

    def order(self, frame: Frame, height: int) -> Listing:
        return running_first(frame.run, self.listed(frame), height)

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        visible = self.visible_calls(frame)
        self.caption(self._out_of_sight(frame, [call for call, _ in visible]))
        if not visible:
            return _nothing_yet(frame, width, height)
        cells = [
            _Cells(label(frame, call, depth), _owner(frame.run, call, depth), call_words.telling_argument(call))
            for call, depth in visible
        ]
        self._widest = widest = _Columns(
            max(self._widest.label, *(width_of(it.label) for it in cells)),
            max(self._widest.owner, *(cell_len(it.owner) for it in cells)),
            max(self._widest.argument, *(cell_len(it.argument) for it in cells)),
        )
        if width < _NARROW:
            columns = _Columns(min(widest.label, width // 2))
        else:
            owner = min(widest.owner, width // 4)
            columns = _Columns(min(widest.label, width // 3), owner, min(widest.argument, (width - owner) * 2 // 9))
        return [_row(frame, call, texts, columns, width) for (call, _), texts in zip(visible, cells, strict=True)]

    def _out_of_sight(self, frame: Frame, visible: list[Call]) -> str:
        run = frame.run
        if frame.matches is not None:
            found = f"{self.listing.size:,} of {words.counted(len(run.calls), 'call')} match {frame.query[:20]!r}"
            return " · ".join(filter(None, [found, frame.search_note]))
        running = run.counts[RUNNING] + (0 if frame.hides_requests else len(run.running_requests))
        running -= sum(call.state == RUNNING for call in visible)
        failed = run.errors - sum(call.state == ERROR and not call.request for call in visible)
        more = self.listing.size - len(visible)
        said = [f"+{running:,} more running" if running else f"+{more:,} more" if more else ""]
        if failed and more:
            said.append(f"{failed:,} failed out of sight")
        if frame.hides_requests and run.requests:
            said.append(f"{words.counted(run.requests, 'request')} hidden")
        return " · ".join(filter(None, said))


def _owner(run: Run, call: Call, depth: int) -> str:
    """A row that lies under its parent does not repeat the parent's group."""
    parent = run.calls.get(call.parent or "") if depth else None
    group = "" if parent and parent.group == call.group else call_words.group(run, call)
    return " · ".join(filter(None, [group, call.agent if len(run.agents) > 1 else ""]))


def _row(frame: Frame, call: Call, cells: _Cells, columns: _Columns, width: int) -> Row:
    if not call.request and frame.notes.silent_for(call) is not None:
        columns = _leaving_room(wanted_cells(frame, call), cells, columns, width)
    row = [*fit_row(cells.label, columns.label), (" " if width < _NARROW else _GAP, "text")]
    if columns.owner:
        row.append((fit_end(cells.owner, columns.owner) + _GAP, "group"))
    time_cells = 0 if frame.run.started is None else _TIME_CELLS - (width < _NARROW)
    room = width - width_of(row) - time_cells - 1
    if call.request:
        row += request_status(frame, call, call.request, room)
    else:
        if columns.argument:
            wanted = wanted_cells(frame, call)
            size = _argument_cells(cell_len(cells.argument), columns.argument, room - len(_GAP) - wanted)
            row.append((fit(cells.argument, size) + _GAP, "muted"))
            room -= size + len(_GAP)
        row += tool_status(frame, call, room)
    seconds = elapsed(call, frame.now)
    time = words.clock(seconds) if call.state == RUNNING else words.duration(seconds)
    return [*row, ((f"~{time}" if time and call.inferred else time).rjust(time_cells) + " ", "muted")]


def _leaving_room(wanted: int, cells: _Cells, columns: _Columns, width: int) -> _Columns:
    """To make room for where a call is stuck, drop the padding first, then the argument, then the owner."""
    name, owner = min(width_of(cells.label), columns.label), min(cell_len(cells.owner), columns.owner)
    argument = min(cell_len(cells.argument), columns.argument)
    for choice in (columns, _Columns(name, owner, argument), _Columns(name, owner)):
        if sum(size + len(_GAP) for size in choice if size) + wanted + _TIME_CELLS + 1 <= width:
            return choice
    return _Columns(name)


def _argument_cells(length: int, column: int, spare: int) -> int:
    """A long argument may use the width that the status does not need, and the other way round."""
    return min(length, max(column, spare)) if length > column else max(length, min(column, spare))


def _nothing_yet(frame: Frame, width: int, height: int) -> list[Row]:
    """The advice is shown whole or not at all."""
    run, advice = frame.run, ""
    if run.calls:
        headline = (
            "No call matches." if frame.matches is not None else "Only model requests so far, and they are hidden."
        )
    else:
        headline = "No calls were seen." if run.over else "Waiting for the first tool call or model request…"
        advice = " ".join(run_words.no_calls(run))
    rows = wrapped(headline, "text", width - 4)
    explained = [*rows, [], *wrapped(advice, "muted", width - 4)]
    return [[("  ", "text"), *row] for row in (explained if len(explained) <= height else rows)]
