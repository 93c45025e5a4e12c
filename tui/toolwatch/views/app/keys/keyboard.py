"""Who has the keyboard, and how the program's questions get their answers. No widgets here: only the rules.

The main rule is that a key typed for one purpose must never answer a different question.
"""

from toolwatch.core.model.run import Question
from toolwatch.core.source import Source
from toolwatch.protocol.controls import Answer, Control, Pause
from toolwatch.views.app.boxes.chat import ProgramChat
from toolwatch.views.app.frame import Confirmation, Focus

_PAUSE_IN_TYPING_S = 0.75


class KeyboardFocus:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.place = Focus.VIEWER
        """Where the keys go while no question has them."""
        self.chat: ProgramChat | None = None
        self.question: Question | None = None
        """The program's open yes/no question or request for a password."""
        self.confirmation: Confirmation | None = None
        self._question_has_keys = False
        self._chat_is_new = False
        self._answered: set[str] = set()
        self._last_key_at: float | None = None
        self._paused: bool | None = None
        self.gate_has_keys = False
        self._gate_question: object = None
        self._gate_is_answered = False

    @property
    def paused(self) -> bool:
        """A key that follows `p` at once must not wait for the gate to report the pause."""
        return self._source.run.gate.paused if self._paused is None else self._paused

    @property
    def focus(self) -> Focus:
        if self.confirmation:
            return Focus.CONFIRMATION
        if self.question and self._question_has_keys:
            return Focus.APPROVAL if self.question.kind == "confirm" else Focus.PASSWORD
        return self.place

    def note_key(self) -> None:
        self._last_key_at = self._source.now()

    def update(self, line_begun: bool) -> None:
        """Follow the run's questions. `line_begun` says that the chat's input holds unsent text."""
        run = self._source.run
        self._answered &= run.questions.keys()
        asked = [it for it in run.questions.values() if it.id not in self._answered and self._source.takes_answers]
        self._follow_chat(next((it for it in asked if it.kind not in ("confirm", "secret")), None))
        question = next((it for it in asked if it.kind in ("confirm", "secret")), None)
        if question != self.question:
            self.question, self._question_has_keys = question, False
        if question and self._may_take_keys(question, line_begun):
            self.go_to_question()
        self._follow_gate()
        if run.over and (self.place is Focus.PROGRAM or (self.place is Focus.CHAT and not line_begun)):
            self.place = Focus.VIEWER

    def go_to(self, place: Focus) -> None:
        self.place, self._question_has_keys = place, False
        self._chat_is_new &= place is not Focus.CHAT

    def go_to_question(self) -> None:
        self._question_has_keys = True
        if self.place is Focus.HELP:
            self.place = Focus.VIEWER

    def answer(self, answer: str | None) -> None:
        """Answer the yes/no question or give the password."""
        if self.question:
            self._send(self.question, answer)
            self.question, self._question_has_keys = None, False

    def enter_line(self, line: str | None) -> None:
        """A line from the chat's input answers the open read, or else waits for the next one."""
        if chat := self.chat:
            if chat.question and not chat.has_answer_ready:
                self._send_line(chat, line)
            else:
                chat.typed_ahead.append(line)

    def settle_confirmation(self, yes: bool) -> None:
        confirmation, self.confirmation = self.confirmation, None
        if confirmation:
            (confirmation.on_yes if yes else confirmation.on_no)()

    def pause(self, paused: bool) -> None:
        self._paused = paused
        self._source.control(Pause(paused))

    def answer_gate(self, answer: Control) -> None:
        """Nothing is sent if the question has changed since it was drawn."""
        self._follow_gate()
        if self.gate_has_keys:
            self.gate_has_keys, self._gate_is_answered = False, True
            self._source.control(answer)

    def _follow_gate(self) -> None:
        gate = self._source.run.gate
        if (question := (gate.asking, gate.request_id, gate.raise_to)) != self._gate_question:
            self._gate_question, self.gate_has_keys, self._gate_is_answered = question, False, False
        if gate.asking and self._source.owns_program and not self._gate_is_answered and self._typing_has_paused():
            self.gate_has_keys = True

    def _follow_chat(self, question: Question | None) -> None:
        if question and not self.chat:
            self.chat, self._chat_is_new = ProgramChat(), True
        if chat := self.chat:
            chat.follow(self._source.run, question)
            if chat.has_answer_ready:
                self._send_line(chat, chat.typed_ahead.popleft())
        if self._chat_is_new and self.place in (Focus.VIEWER, Focus.HELP) and self._typing_has_paused():
            self.place, self._chat_is_new = Focus.CHAT, False

    def _may_take_keys(self, question: Question, line_begun: bool) -> bool:
        """A yes/no question never takes the keys from a chat, where the next sentence may begin with `y`.

        A request for a password does, between lines: otherwise the password would be typed into the chat.
        """
        if self.place is Focus.CHAT and self.chat:
            between_lines = not line_begun and (not self.chat.typed_ahead or self._typing_has_paused())
            return question.kind == "secret" and between_lines
        return self.place in (Focus.VIEWER, Focus.HELP) and self._typing_has_paused()

    def _typing_has_paused(self) -> bool:
        now, last = self._source.now(), self._last_key_at
        return now is None or last is None or now - last >= _PAUSE_IN_TYPING_S

    def _send_line(self, chat: ProgramChat, line: str | None) -> None:
        if question := chat.question:
            chat.note_answer(question, line)
            self._send(question, line)

    def _send(self, question: Question, answer: str | None) -> None:
        self._answered.add(question.id)
        self._source.control(Answer(question.id, answer))
