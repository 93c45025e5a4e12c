"""Feed: the compositor's rolling window."""

from toolwatch.core.compositor import DASH, render_line
from toolwatch.core.details import ERROR, RUNNING
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.panes.pane import Pane
from toolwatch.views.app.spans import Row, fit_row, glyph

_KIND_TONES = {"plan": "accent", "approval": "warning"}


class Feed(Pane):
    def __init__(self) -> None:
        super().__init__("feed")
        self.border_title = "Feed"

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        rows = []
        for line in frame.run.feed(min(frame.config.progress_max_lines or height, height)):
            name, dash, detail = render_line(line, frame.config.progress_max_line_chars)[2:].partition(DASH)
            name_tone = _KIND_TONES.get(line.kind, "strong" if line.state == RUNNING else "text")
            detail_tone = ERROR if line.state == ERROR else "muted"
            row: Row = [(" ", "text"), glyph(line.state), (name, name_tone), (dash, "muted"), (detail, detail_tone)]
            rows.append(fit_row(row, width - 1))
        return rows
