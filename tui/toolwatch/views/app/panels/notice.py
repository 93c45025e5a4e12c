"""A line under the header for toolwatch's latest notice and the limits that bite. Absent while there is none."""

from toolwatch.views.app.drawing.pane import Pane
from toolwatch.views.app.drawing.spans import Row, fit_row
from toolwatch.views.app.drawing.wrapping import wrapped
from toolwatch.views.app.frame import Frame
from toolwatch.views.wording import run_words

_MOST_ROWS = 2


class Notice(Pane):
    def __init__(self) -> None:
        super().__init__("notice")
        self._rows: list[Row] = []

    @property
    def row_count(self) -> int:
        return len(self._rows)

    def show(self, frame: Frame) -> None:
        text = " · ".join([*frame.run.notices[-1:], *run_words.limits_reached(frame.run)])
        width = self.app.size.width - 2
        rows = wrapped(f"! {text}", "warning", width) if text else []
        if len(rows) > _MOST_ROWS:
            *whole, last, unshown = rows[: _MOST_ROWS + 1]
            rows = [*whole, fit_row([*last, *unshown], width)]  # Too long, so it ends with an ellipsis.
        if len(rows) != len(self._rows):
            self.styles.height = len(rows)
        self._rows = [[(" ", "text"), *row] for row in rows]
        super().show(frame)

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        return self._rows
