"""Console: output of no call, toolwatch's notices, the groups that failed, and the error that ended the run."""

from toolwatch.core.feed.details import ERROR
from toolwatch.core.model.group import FAILED
from toolwatch.core.model.output import Output
from toolwatch.values.text import last_line
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.reading.document import Document, Section, dropped_section, hint, output_section
from toolwatch.views.app.reading.passages import Passage, lines_of
from toolwatch.views.app.tabs.text_pane import TextPane
from toolwatch.views.wording import call_words, run_words, words


class ConsolePane(TextPane):
    def __init__(self) -> None:
        super().__init__("console")

    def document(self, frame: Frame, width: int) -> Document:
        run = frame.run
        if not (run.console or run.notices or run.error or run.group_outcomes[FAILED]):
            return hint("Output that belongs to no call shows here.")
        sections = [dropped_section(run.console), output_section(run.console)]
        sections += [
            Section(index, lines_of, f"toolwatch: {text}", "warning") for index, text in enumerate(run.notices)
        ]
        if failed := run.failed_groups():
            sections.append(Section("groups", lines_of, "\n".join(map(run_words.group_failure, failed)), ERROR))
        if run.error:
            sections.append(Section("error", _error, run.error, run.traceback, run.console, self.raw))
        return Document(self.id, sections)


def _error(error: str, traceback: str | None, console: Output, raw: bool) -> list[Passage]:
    """A Python program prints its own traceback, which is then not shown a second time."""
    if traceback and last_line(traceback) not in map(str.strip, console.plain_lines()):
        return lines_of(traceback if raw else call_words.folded_traceback(traceback), ERROR)
    return lines_of(f"{words.STATE_GLYPHS[ERROR]} {error}", ERROR)
