"""Tools: a row per call, with its bar."""

from typing import NamedTuple

from rich.cells import cell_len

from toolwatch.core.compositor import DONE, RUNNING
from toolwatch.core.run import Call
from toolwatch.core.timing import elapsed, time_left
from toolwatch.views import words
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.order import Entry, tools_order
from toolwatch.views.app.panes.call_list import CallList, label
from toolwatch.views.app.panes.wrapping import wrapped
from toolwatch.views.app.spans import Row, bar, fit, fit_row, pulse, spread, width_of

_TIME_CELLS = 8
_WIDEST_BAR = 28
_NARROW = 56


class _Columns(NamedTuple):
    label: int = 0
    agent: int = 0
    argument: int = 0


class Tools(CallList):
    def __init__(self) -> None:
        super().__init__("tools")
        self._widest = _Columns()
        """Columns only grow, or they would jump as rows come and go."""

    def order(self, frame: Frame, height: int) -> list[Entry]:
        return tools_order(frame.run, height, frame.matches)

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        visible = self.visible_calls(frame)
        self.caption(self._out_of_sight(frame, visible))
        if not visible:
            return _nothing_yet(frame, width)
        several = len(frame.run.agents) > 1
        cells = [
            (label(frame, call, depth), call.agent or "" if several else "", words.telling_argument(call))
            for call, depth in visible
        ]
        self._widest = widest = _Columns(
            max(self._widest.label, *(width_of(name) for name, _, _ in cells)),
            max(self._widest.agent, *(cell_len(agent) for _, agent, _ in cells)),
            max(self._widest.argument, *(cell_len(argument) for _, _, argument in cells)),
        )
        if width < _NARROW:
            columns = _Columns(min(widest.label, width // 2))
        else:
            agent = min(widest.agent, width // 8)
            columns = _Columns(min(widest.label, width // 3), agent, min(widest.argument, width // (5 if agent else 4)))
        return [_row(frame, call, texts, columns, width) for (call, _), texts in zip(visible, cells, strict=True)]

    def _out_of_sight(self, frame: Frame, visible: list[tuple[Call, int]]) -> str:
        if frame.matches is not None:
            return f"{len(frame.matches):,} of {words.counted(len(frame.run.calls), 'call')} match"
        if running := len(frame.run.running) - sum(call.state == RUNNING for call, _ in visible):
            return f"+{running:,} more running"
        return f"+{more:,} more" if (more := len(self.entries) - len(visible)) else ""


def _row(frame: Frame, call: Call, texts: tuple[Row, str, str], columns: _Columns, width: int) -> Row:
    name, agent, argument = texts
    row = [*fit_row(name, columns.label), (" ", "text")]
    if columns.argument:
        row.append((f" {fit(argument, columns.argument)} ", "muted"))
    if columns.agent:
        row.append((f"{fit(agent, columns.agent)} ", "accent"))
    if width >= _NARROW:
        row.append((" ", "text"))
    seconds = elapsed(call, frame.now)
    time = words.clock(seconds) if call.state == RUNNING else words.duration(seconds)
    time_cells = 0 if frame.run.started is None else _TIME_CELLS - (width < _NARROW)
    room = width - width_of(row) - time_cells - 1
    return [*row, *_status(frame, call, room), (time.rjust(time_cells) + " ", "muted")]


def _status(frame: Frame, call: Call, width: int) -> Row:
    notes = " · ".join(frame.notes.on(call))
    detail = frame.run.lines[call.id].detail
    if call.id in frame.notes.waiting:
        return fit_row([("waiting for you", "warning")], width)
    if call.state != RUNNING:
        status: Row = [(detail, "text" if call.state == DONE else call.state)]
        return spread(status, [(notes, "warning")], width) if notes else fit_row(status, width)

    figures: Row = [(words.percent(call.fraction).rjust(5), "text")]
    if width >= 18:
        left = time_left(call, frame.now)
        figures.append((("" if left is None else f"~{words.clock(left + 0.999)}").rjust(6), "muted"))
    cells = max(min(width - (11 if width >= 18 else 5), _WIDEST_BAR), 0)
    if notes:
        figures = [figures[0]] * (call.fraction is not None) + [(f" {notes}", "warning")]
        cells = max(min(cells, width - width_of(figures)), 0)
    elif width - cells - 11 > 10:
        figures.append((f"  {detail}", "muted"))
    drawn = pulse(elapsed(call, frame.now) or 0.0, cells) if call.fraction is None else bar(call.fraction, cells)
    return fit_row([*drawn, *figures], width)


def _nothing_yet(frame: Frame, width: int) -> list[Row]:
    if frame.matches is not None and frame.run.calls:
        said = ["No call matches."]
    else:
        said = [
            "No tool calls were seen." if frame.run.over else "Waiting for the first tool call…",
            "",
            *words.NO_CALLS,
        ]
    return [
        [("  ", "text"), *row]
        for number, text in enumerate(said)
        for row in wrapped(text, "muted" if number else "text", width - 4)
    ]
