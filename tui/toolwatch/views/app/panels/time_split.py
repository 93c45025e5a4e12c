"""Where the time went: a panel where there is room, and otherwise one line."""

from itertools import accumulate

from toolwatch.views.app.drawing.pane import Pane
from toolwatch.views.app.drawing.spans import Row, Span, fit_row, glyph, spread, width_of
from toolwatch.views.app.frame import Frame
from toolwatch.views.wording import call_words, run_words, words

_TITLE = "Where the time went"
# The shades differ as well as the colours, for a terminal without colour.
_SHADES = (("░", "muted"), ("█", "accent"), ("▓", "running"), ("▒", "warning"), ("╌", "muted"))
_LOOKS: dict[str, Span] = dict(zip(run_words.TIME_LABELS, _SHADES, strict=True))
_SHORTEST_BAR = 10
_Share = tuple[str, float, float]


class TimePanel(Pane):
    def __init__(self) -> None:
        super().__init__("time-panel")
        self.border_title = _TITLE

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        run, shares = frame.run, run_words.time_shares(frame.run, frame.now)
        rows: list[Row] = [[(" ", "text"), *_bar(shares, width - 2)]]
        for label, seconds, fraction in _largest_first(shares):
            figures: Row = [(words.duration(seconds), "muted"), (f"{_percent(fraction):>5} ", "text")]
            rows.append(spread([(" ", "text"), _LOOKS[label], (f" {label}", "text")], figures, width))
        if (slowest := run.slowest_of_all()) and height > len(rows) + 2:
            rows += [[], [(" slowest", "muted")]]
            for call in slowest:
                name: Row = [(" ", "text"), glyph(call.state), (call_words.marked_name(call), "text")]
                name.append((f" {call_words.telling_argument(call)}", "muted"))
                rows.append(spread(name, [(f"{'~' * call.inferred}{words.duration(call.duration)} ", "text")], width))
        return rows


class TimeStrip(Pane):
    def __init__(self) -> None:
        super().__init__("time-strip")

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        shares = run_words.time_shares(frame.run, frame.now)
        title: Row = [(f" {_TITLE if width >= 70 else 'Time'} ", "muted")]
        room = width - width_of(title) - 1
        legend: Row = []
        for label, _, fraction in _largest_first(shares):
            entry: Row = [("  ", "text"), _LOOKS[label], (f" {label} {_percent(fraction)}", "text")]
            if width_of(legend + entry) > room - _SHORTEST_BAR or fraction < 0.005:
                break
            legend += entry
        return [fit_row([*title, *_bar(shares, room - width_of(legend)), *legend], width)]


def _largest_first(shares: list[_Share]) -> list[_Share]:
    return sorted(shares, key=lambda share: -share[1])


def _percent(fraction: float) -> str:
    return f"{fraction:.0%}" if fraction >= 0.005 else "<1%"


def _bar(shares: list[_Share], width: int) -> Row:
    ends = [round(total * width) for total in accumulate(fraction for _, _, fraction in shares)]
    return [
        (_LOOKS[label][0] * (end - start), _LOOKS[label][1])
        for (label, _, _), start, end in zip(shares, [0, *ends], ends, strict=False)
    ]
