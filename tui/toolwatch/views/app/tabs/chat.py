"""Chat: what the program printed and what a person answered, in order."""

from toolwatch.views.app.frame import Frame
from toolwatch.views.app.reading.document import Document, Section
from toolwatch.views.app.reading.passages import Passage, cut
from toolwatch.views.app.tabs.text_pane import TextPane

_SECTION_LINES = 100


class ChatPane(TextPane):
    """The lines lie in short sections, so that a new line rebuilds only the last of them."""

    def __init__(self) -> None:
        super().__init__("chat")

    def document(self, frame: Frame, width: int) -> Document:
        lines = frame.chat.lines() if frame.chat else []
        starts = range(0, len(lines), _SECTION_LINES)
        return Document(self.id, [Section(at, _passages, lines[at : at + _SECTION_LINES]) for at in starts])


def _passages(lines: list[tuple[str, str]]) -> list[Passage]:
    return [part for text, tone in lines for part in cut(Passage(text, tone))]
