"""Answer: what the models wrote, and the prompts of a transcript."""

from toolwatch.core.model.replies import Reply, StreamedText
from toolwatch.core.model.run import Run
from toolwatch.values.text import plain
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.reading.document import Document, Section, hint
from toolwatch.views.app.reading.markdown import markdown_passages
from toolwatch.views.app.reading.passages import BLANK, Passage, lines_of
from toolwatch.views.app.tabs.text_pane import TextPane


class AnswerPane(TextPane):
    """The latest reply is highlighted. Reasoning, sub-agents and earlier replies are muted."""

    def __init__(self) -> None:
        super().__init__("answer")
        self._made_from: object = None
        self._document = Document(None)

    def document(self, frame: Frame, width: int) -> Document:
        made_from = (frame.run.replies, frame.run.over, self.raw)
        if made_from != self._made_from:
            self._made_from, self._document = made_from, _conversation(frame.run, self.raw)
        return self._document

    def clean_text(self, frame: Frame) -> str:
        """The whole conversation while its raw text is shown, and otherwise the answer alone."""
        return super().clean_text(frame) if self.raw and frame.run.replies else frame.run.answer or ""


def _conversation(run: Run, raw: bool) -> Document:
    """The pane follows the text while the run goes on, and then opens at the start of the answer."""
    replies = [reply for reply in run.replies if reply.streamed.settled or reply.streamed.recent.strip()]
    if not replies:
        return hint("The model's text shows here.")
    several_agents = len({reply.agent for reply in replies if not reply.user}) > 1
    answer = _answer_among(replies, run)
    sections: list[Section] = []
    previous_heading = ""
    for reply in replies:
        heading = _heading(reply, several_agents)
        tone = "strong" if reply.user else "text" if reply is answer else "muted"
        if sections:
            sections.append(Section((reply.key, "gap"), list, [BLANK]))
        shown_heading = "" if heading == previous_heading else heading
        sections.append(Section(reply.key, _reply, reply.streamed, shown_heading, tone, reply.user, raw))
        previous_heading = heading
    return Document("answer", sections, answer.key if answer and run.over else None)


def _answer_among(replies: list[Reply], run: Run) -> Reply | None:
    """The latest top-level reply. At the end it is the run's answer, which a later request may follow."""
    candidates = [reply for reply in reversed(replies) if not (reply.reasoning or reply.nested or reply.user)]
    if run.over and (answer := run.answer):
        return next((reply for reply in candidates if plain(reply.text).strip() == answer), None)
    return next(iter(candidates), None)


def _heading(reply: Reply, several_agents: bool) -> str:
    if reply.user:
        return "user"
    parts = [reply.agent if several_agents else None, "reasoning" if reply.reasoning else None]
    return " · ".join(filter(None, parts))


def _reply(streamed: StreamedText, heading: str, tone: str, is_users: bool, raw: bool) -> list[Passage]:
    text = str(streamed).strip("\n")
    body = lines_of(text, tone, "› ") if is_users else markdown_passages(text, tone, raw)
    return (lines_of(heading, "accent") if heading else []) + body
