"""Answer: the model's text."""

from toolwatch.core.run import Reply
from toolwatch.core.text import plain
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.panes.text_pane import Document, TextPane, lines_of
from toolwatch.views.app.spans import Span


class AnswerPane(TextPane):
    """The latest reply stands out; reasoning, sub-agents and earlier replies stand back."""

    def __init__(self) -> None:
        super().__init__("answer")
        self._replies: tuple[Reply, ...] = ()
        self._lines = _transcript(())

    def document(self, frame: Frame, width: int) -> Document:
        if frame.run.replies is not self._replies:
            self._replies, self._lines = frame.run.replies, _transcript(frame.run.replies)
        return Document(self.id, self._lines)

    def clean_text(self, frame: Frame) -> str:
        return frame.run.answer or ""


def _transcript(replies: tuple[Reply, ...]) -> list[Span]:
    several = len({reply.agent for reply in replies}) > 1
    latest = next((reply for reply in reversed(replies) if not (reply.reasoning or reply.nested)), None)
    lines: list[Span] = []
    speaker = ""
    for reply in replies:
        if not plain(reply.text).strip():
            continue
        heading = " · ".join(filter(None, [reply.agent if several else "", "reasoning" * reply.reasoning]))
        lines += [("", "text")] * bool(lines) + [(heading, "accent")] * bool(heading and heading != speaker)
        speaker = heading
        lines += lines_of(reply.text.strip("\n"), "text" if reply is latest else "muted")
    return lines or [("The model's text shows here.", "muted")]
