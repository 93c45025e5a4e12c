"""Findings: where the run wastes tokens, the most costly first."""

from collections.abc import Sequence

from textual import events
from textual.message import Message

from toolwatch.core.analysis.findings.finding import Finding
from toolwatch.views.app.drawing.pane import Pane
from toolwatch.views.app.drawing.spans import CURSOR, Row, fit, fit_row
from toolwatch.views.app.drawing.wrapping import wrapped
from toolwatch.views.app.frame import Frame
from toolwatch.views.wording import words

_MOST_SHOWN = 20
_MARGINS = 3


class FindingsPanel(Pane):
    class FindingPicked(Message):
        def __init__(self, place: int) -> None:
            super().__init__()
            self.place = place

    def __init__(self) -> None:
        super().__init__("findings")
        self.border_title = "Findings"
        self.findings: Sequence[Finding] = ()
        self.picked: int | None = None
        """The place of the finding whose request is selected."""
        self._places: list[int] = []
        """For each row, the place of its finding."""

    def rows_needed(self, width: int) -> int:
        return len(self._rows_from(0, width))

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        rows = self._rows_from(0, width)
        if self.picked and (self.picked >= _MOST_SHOWN or any(place <= self.picked for place, _ in rows[height:])):
            rows = self._rows_from(self.picked, width)
        self._places = [place for place, _ in rows[:height]]
        hidden = len(self.findings) - len(set(self._places))
        self.caption(f"{hidden:,} more · f next" if hidden else "f go to its request")
        shown = [row for _, row in rows[:height]]
        if len(rows) > height and rows[height][0] == self._places[-1]:
            shown[-1] = [*fit_row(shown[-1][:-1], width - 2), ("…", "muted")]
        return shown

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y < len(self._places):
            self.post_message(self.FindingPicked(self._places[offset.y]))

    def _rows_from(self, first: int, width: int) -> list[tuple[int, Row]]:
        shown = self.findings[first : first + _MOST_SHOWN]
        wastes = [_waste(finding) for finding in shown]
        cells = max(map(len, wastes), default=0) + 1
        rows = []
        for place, (finding, waste) in enumerate(zip(shown, wastes, strict=True), first):
            edge = CURSOR if place == self.picked else (" ", "text")
            for number, text in enumerate(wrapped(finding.text, "text", width - cells - _MARGINS)):
                row: Row = [edge, (fit("" if number else waste, cells + 1), "warning"), *text]
                rows.append((place, fit_row(row, width)))
        return rows


def _waste(finding: Finding) -> str:
    if finding.cost_usd:
        return words.cost(finding.cost_usd)
    return f"~{words.tokens(finding.tokens)} tokens" if finding.tokens else "•"
