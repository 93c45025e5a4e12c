"""Console: output that belongs to no call, toolwatch's notices, and the error that ended the run."""

from toolwatch.views.app.frame import Frame
from toolwatch.views.app.panes.text_pane import Document, TextPane, dropped_note, lines_of
from toolwatch.views.app.spans import Span


class ConsolePane(TextPane):
    def __init__(self) -> None:
        super().__init__("console")

    def document(self, frame: Frame, width: int) -> Document:
        run = frame.run
        foot: list[Span] = [(f"toolwatch: {notice}", "warning") for notice in run.notices]
        if run.error:
            foot += lines_of(run.traceback or run.error, "error")
        if not (foot or run.console):
            foot = [("Output that belongs to no call shows here.", "muted")]
        return Document(self.id, dropped_note(run.console), run.console, foot)
