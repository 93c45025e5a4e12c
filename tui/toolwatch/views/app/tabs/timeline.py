"""Timeline: a lane per call on one time axis."""

import math
from itertools import accumulate
from typing import NamedTuple

from toolwatch.core.analysis.timing import critical_path, elapsed, wall_time
from toolwatch.core.feed.details import RUNNING
from toolwatch.core.model.call import Call
from toolwatch.core.model.run import Run
from toolwatch.views.app.calls.call_list import CallList, label
from toolwatch.views.app.calls.order import Listing, start_order
from toolwatch.views.app.drawing.spans import Row, Span, fit, fit_row
from toolwatch.views.app.frame import Frame
from toolwatch.views.wording import call_words, words

_TIME_CELLS = 9
_CELLS_PER_TICK = 12
_LEVELS = "▁▂▃▄▅▆▇█"
_ROUND_STEPS_S = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800)


class _Axis(NamedTuple):
    origin: float
    seconds: float
    cells: int

    def position(self, time: float) -> float:
        return min(max((time - self.origin) / self.seconds, 0.0), 1.0) * self.cells


class Timeline(CallList):
    HEAD_ROWS = 2

    def __init__(self) -> None:
        super().__init__("timeline")
        self._surveyed: object = None
        self._critical: set[str] = set()
        self._load: Row = []

    def order(self, frame: Frame, height: int) -> Listing:
        return start_order(self.listed(frame))

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        run, now = frame.run, frame.now
        if run.started is None or now is None:
            self.caption("")
            return [[(" This stream has no times, so there is nothing to draw." if run.calls else "", "muted")]]
        label_cells = min(48, width // 3)
        seconds = max(wall_time(run, now) or 0.0, 0.001)
        if not run.over:  # The axis grows in steps, so that lanes stand still between them.
            seconds = 1.25 ** math.ceil(math.log(max(seconds, 2.0), 1.25))
        axis = _Axis(run.started, seconds, max(width - label_cells - _TIME_CELLS - 1, 1))
        # The survey reads every call, so in a large run it waits until about one in a hundred has changed.
        survey = run.shape // (len(run.calls) // 100 + 1), run.over, axis, int(axis.position(now))
        if survey != self._surveyed:
            self._surveyed, self._critical, self._load = survey, critical_path(run), _load(run, now, axis)
        visible = self.visible_calls(frame)
        more = self.listing.size - len(visible)
        self.caption(f"{f'+{more:,} more   ' if more else ''}▇ held the run up   ━ ran beside   · nothing ran")
        return [
            [(" " * (label_cells + 1), "text"), (_ticks(axis), "muted")],
            [(fit(" calls at once", label_cells + 1), "muted"), *self._load],
            *(
                [
                    *fit_row([*label(frame, call, depth), _aside(run, call)], label_cells),
                    (" ", "text"),
                    *_lane(call, now, axis, call.id in self._critical),
                    (
                        ("~" * (call.inferred and call.started is not None) + words.duration(elapsed(call, now))).rjust(
                            _TIME_CELLS - 1
                        )
                        + " ",
                        "muted",
                    ),
                ]
                for call, depth in visible
            ),
        ]


def _aside(run: Run, call: Call) -> Span:
    """The text that distinguishes a lane from others with the same name."""
    group = call_words.group(run, call).rpartition("::")[2]
    return (f" {group}", "group") if group else (f" {call_words.telling_argument(call)}", "muted")


def _span(call: Call, now: float, axis: _Axis) -> tuple[float, float] | None:
    end = now if call.state == RUNNING else call.ended
    if call.started is None or end is None:
        return None
    return axis.position(call.started), axis.position(max(end, call.started))


def _lane(call: Call, now: float, axis: _Axis, critical: bool) -> Row:
    span = _span(call, now, axis)
    if span is None:
        return [(" " * axis.cells, "text")]
    start = min(round(span[0]), axis.cells - 1)
    size = max(round(span[1]) - start, 1)
    tone = "accent" if call.request and not call.failed else call.state
    return fit_row([(" " * start, "text"), (("▇" if critical else "━") * size, tone)], axis.cells)


def _load(run: Run, now: float, axis: _Axis) -> Row:
    """How many calls ran in each cell, on average. A parent is not counted beside its children."""
    parents = {call.parent for call in run.calls.values()}
    leaves, anything = [0.0] * (axis.cells + 2), [0.0] * (axis.cells + 2)
    for call in run.calls.values():
        for position, sign in zip(_span(call, now, axis) or (), (1, -1), strict=False):
            cell, part = int(position), position % 1
            for changes in (anything,) if call.id in parents else (anything, leaves):
                changes[cell] += sign * (1 - part)
                changes[cell + 1] += sign * part
    # Before the oldest success held, calls may have been dropped: an empty cell there is not known to be a gap.
    oldest = run.calls[run.successes[0]].ended if run.successes and run.dropped else None
    known = range(int(axis.position(oldest)) if oldest else 0, min(math.ceil(axis.position(now)), axis.cells))
    loads = [max(load, min(busy, 1.0)) for load, busy in zip(accumulate(leaves), accumulate(anything), strict=True)]
    highest = max(*loads, run.timing.peak, 1)
    row: Row = []
    for cell, load in enumerate(loads[: axis.cells]):
        level = math.ceil(load / highest * len(_LEVELS) - 1e-6)
        row.append(
            (" ", "text") if cell not in known else (_LEVELS[level - 1], "group") if level > 0 else ("·", "warning")
        )
    return row


def _ticks(axis: _Axis) -> str:
    least = axis.seconds * _CELLS_PER_TICK / axis.cells
    step = next((step for step in _ROUND_STEPS_S if step >= least), math.ceil(least / 3600) * 3600)
    line = ""
    for count in range(int(axis.seconds / step) + 1):
        time = count * step
        mark = f"│{words.clock(time) if step >= 30 else f'{time:g} s'}"
        line = line.ljust(round(axis.position(axis.origin + time))) + mark
    return line if len(line) <= axis.cells + _TIME_CELLS else line.rpartition("│")[0]
