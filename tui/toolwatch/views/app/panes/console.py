"""Console: output that belongs to no call, toolwatch's notices, and the error that ended the run."""

from toolwatch.views.app.frame import Frame
from toolwatch.views.app.panes.text_pane import TextPane
from toolwatch.views.app.reading.document import Document, Section, dropped_section, hint, output_section
from toolwatch.views.app.reading.passages import lines_of


class ConsolePane(TextPane):
    def __init__(self) -> None:
        super().__init__("console")

    def document(self, frame: Frame, width: int) -> Document:
        run = frame.run
        if not (run.console or run.notices or run.error):
            return hint("Output that belongs to no call shows here.")
        sections = [dropped_section(run.console), output_section(run.console)]
        sections += [
            Section(index, lines_of, f"toolwatch: {text}", "warning") for index, text in enumerate(run.notices)
        ]
        if run.error:
            sections.append(Section("error", lines_of, run.traceback or run.error, "error"))
        return Document(self.id, sections)
