"""Feed: the compositor's rolling window."""

from toolwatch.core.feed.compositor import DASH, render_line
from toolwatch.core.feed.details import ERROR, RUNNING
from toolwatch.views.app.drawing.pane import Pane
from toolwatch.views.app.drawing.spans import Row, fit_row, glyph, width_of
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.panels.call_status import shortened_error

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
            row: Row = [(" ", "text"), glyph(line.state), (name, name_tone), (dash, "muted")]
            if line.state == ERROR:
                row.append((shortened_error(detail, width - 1 - width_of(row)), ERROR))
            else:
                row.append((detail, "muted"))
            rows.append(fit_row(row, width - 1))
        return rows
