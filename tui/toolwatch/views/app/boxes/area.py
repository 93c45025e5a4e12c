"""The place under the panels for the boxes that take typing. They are made on first need, to keep the start quick."""

from textual.containers import VerticalGroup
from textual.message import Message

from toolwatch.views.app.boxes.prompts import ChatBox, LineInput, QuestionBox
from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.wording import gate_words


class Boxes(VerticalGroup):
    class Resized(Message):
        """The boxes have taken or given up rows, which is known only once they have been laid out."""

    def __init__(self) -> None:
        super().__init__(id="boxes")
        self._chat: ChatBox | None = None
        self._question: QuestionBox | None = None
        self._search: LineInput | None = None
        self._question_id: str | None = None

    @property
    def line_begun(self) -> bool:
        return bool(self._chat and self._chat.input.value)

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def input_for(self, focus: Focus) -> LineInput | None:
        if not (self._chat and self._question):
            return None
        inputs = {Focus.CHAT: self._chat.input, Focus.PASSWORD: self._question.input, Focus.SEARCH: self._search}
        return inputs.get(focus)

    def scroll_question(self, rows: int) -> None:
        if self._question:
            self._question.text.scroll_rows(rows)

    def show(self, frame: Frame) -> None:
        confirmation = frame.confirmation
        gate_asks = frame.live and frame.run.gate.asking
        asks = frame.chat or frame.question or confirmation or gate_asks
        if self._question is None and (asks or frame.focus is Focus.SEARCH):
            self._make()
        if not (self._chat and self._question and self._search):
            return
        self._chat.show(frame)
        self._search.display = frame.focus is Focus.SEARCH
        question = frame.question
        if (question and question.id) != self._question_id:  # Clear a half-typed password when the question changes.
            self._question_id = question.id if question else None
            self._question.input.put("")
        if confirmation:
            self._question.ask(frame, confirmation.title, confirmation.text, secret=False)
        elif question and question.kind == "confirm":
            self._question.ask(frame, "Allow this?", question.text.strip(), secret=False)
        elif question:
            call = frame.run.calls.get(question.call or "")
            title = f"{call.name if call else 'The program'} asks"
            self._question.ask(frame, title, question.text.strip() or "Password:", secret=True)
        elif gate_asks:
            self._question.ask_for_gate(frame, *gate_words.question(frame.run))
        else:
            self._question.display = False
        field = self.input_for(frame.focus)  # Textual's focus only decides where the cursor is drawn.
        if self.screen.focused is not field and (field is None or field.is_mounted):
            self.screen.set_focus(field, scroll_visible=False)

    def _make(self) -> None:
        self._chat, self._question = ChatBox(), QuestionBox()
        self._search = LineInput("search", "Search names, groups, arguments, output, results and requests")
        self.mount(self._question, self._chat, self._search)
