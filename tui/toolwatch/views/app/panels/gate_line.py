"""The header's second line: a replay, what is used of each limit, or else the warning of a loop."""

from toolwatch.core.analysis.looping import current_loop
from toolwatch.core.model.gate import LimitUse
from toolwatch.core.model.run import Run
from toolwatch.views.app.drawing.spans import Row, bar, fit_row, width_of
from toolwatch.views.wording import gate_words

_METER_CELLS = 10
_NEARLY_USED = 0.8
_GAP = ("   ", "text")


def gate_rows(run: Run, width: int) -> list[Row]:
    """No rows if there is nothing to say. What does not fit goes on a further row, once the meters are left out."""
    rows = _packed(_parts(run, meters=True), width)
    return rows if len(rows) <= 1 else _packed(_parts(run, meters=False), width)


def _parts(run: Run, meters: bool) -> list[Row]:
    parts: list[Row] = []
    if replay := gate_words.replay_parts(run):
        parts += [[(" · ".join(replay[:-1]), "accent")], [(replay[-1], "warning")]]
    parts += (_limit(use, meters) for use in run.gate.limits)
    if not (run.over or run.gate.limits) and (loop := current_loop(run)):
        parts.append([(f"! Looping: {loop.text.partition(' (repeated in ')[0]}", "warning")])
    return parts


def _limit(use: LimitUse, meter: bool) -> Row:
    fraction = min(max(use.used / use.limit, 0.0), 1.0) if use.limit else 1.0
    text = (gate_words.used(use), "warning" if fraction >= _NEARLY_USED else "text")
    return [*bar(fraction, _METER_CELLS), (" ", "text"), text] if meter else [text]


def _packed(parts: list[Row], width: int) -> list[Row]:
    rows: list[Row] = []
    for part in parts:
        if rows and width_of([*rows[-1], _GAP, *part]) < width:
            rows[-1] += [_GAP, *part]
        else:
            rows.append([(" ", "text"), *part])
    return [fit_row(row, width) for row in rows]
