"""Stats: figures by model and by tool, and the run's totals."""

from rich.cells import cell_len

from toolwatch.core.model.statistics import Statistics
from toolwatch.views.app.drawing.pane import ScrollingPane
from toolwatch.views.app.drawing.spans import Row, fit, fit_row
from toolwatch.views.app.drawing.wrapping import wrapped
from toolwatch.views.app.frame import Frame
from toolwatch.views.wording import run_words, words

_LEAST_NAME_CELLS = 12
_DROPPED_FIRST = ("slowest", "median", "tokens", "cost", "failed")


class StatisticsPane(ScrollingPane):
    def __init__(self) -> None:
        super().__init__("statistics")
        self._top = 0

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        run = frame.run
        tables = {"model": run.by_model(), "tool": run.by_tool()}
        rows = _tables({title: table for title, table in tables.items() if table}, width)
        rows = rows or [[(" Figures by model and by tool show here once a call has ended.", "muted")], []]
        for label, value in run_words.totals(run, frame.now):
            first, *rest = wrapped(value, "text", width - 20)
            rows += [[(fit(f" {label}", 19), "muted"), *first], *([(" " * 19, "text"), *row] for row in rest)]
        self._top = max(min(self._top, len(rows) - height), 0)
        below = len(rows) - self._top - height
        self.caption(f"↓ {words.counted(below, 'more line')}" if below > 0 else "")
        return rows[self._top :]

    def scroll_rows(self, rows: int) -> None:
        self._top = max(self._top + rows, 0)
        self.redraw()


def _tables(tables: dict[str, list[Statistics]], width: int) -> list[Row]:
    """The tables share their columns. An empty column is left out, and so are the lesser ones of a narrow pane."""
    cells = {
        title: [dict(zip(run_words.STATISTICS_COLUMNS, run_words.statistics_cells(it), strict=True)) for it in table]
        for title, table in tables.items()
    }
    widths = {}
    for column in run_words.STATISTICS_COLUMNS:
        if widest := max((len(line[column]) for lines in cells.values() for line in lines), default=0):
            widths[column] = max(widest, len(column)) + 2
    for column in _DROPPED_FIRST:
        if sum(widths.values()) + _LEAST_NAME_CELLS + 2 > width:
            widths.pop(column, None)
    longest = max((cell_len(it.name) for table in tables.values() for it in table), default=0)
    name_cells = min(max(longest + 2, _LEAST_NAME_CELLS), width - sum(widths.values()) - 2)
    rows: list[Row] = []
    for title, table in tables.items():
        heading = "".join(column.rjust(size) for column, size in widths.items())
        rows.append(fit_row([(f" {fit(f'By {title}', name_cells)}", "strong"), (heading, "muted")], width))
        for figures, line in zip(table, cells[title], strict=True):
            row: Row = [(f" {fit(figures.name, name_cells)}", "accent" if title == "model" else "text")]
            for column, size in widths.items():
                failures_tone = "error" if figures.failures else "muted"
                row.append((line[column].rjust(size), failures_tone if column == "failed" else "text"))
            rows.append(fit_row(row, width))
        rows.append([])
    return rows
