"""Totals: where the time has gone so far."""

from toolwatch.views import words
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.panes.pane import Pane
from toolwatch.views.app.spans import Row, glyph, spread


class Totals(Pane):
    def __init__(self) -> None:
        super().__init__("totals")
        self.border_title = "Totals"

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        figures = words.totals(frame.run, frame.now)
        rows = [spread([(f" {name}", "muted")], [(f"{value} ", "text")], width) for name, value in figures]
        if frame.run.slowest and height > len(rows) + 2:
            rows += [[], [(" slowest", "muted")]]
            for call in frame.run.slowest:
                name: Row = [(" ", "text"), glyph(call.state), (call.name, "text")]
                name.append((f" {words.telling_argument(call)}", "muted"))
                rows.append(spread(name, [(f"{words.duration(call.duration)} ", "text")], width))
        return rows
