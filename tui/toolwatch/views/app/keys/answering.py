"""Talking to the program: answering its questions, typing in the chat, and giving it the keyboard."""

from collections.abc import Callable

from textual import events
from textual.geometry import Size

from toolwatch.protocol.controls import YES
from toolwatch.views.app.boxes.area import Boxes
from toolwatch.views.app.boxes.chat import END_OF_INPUT
from toolwatch.views.app.boxes.prompts import LineInput
from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.keys.border_keys import ANSWER, APPROVE, GIVE_KEYBOARD, LEAVE_CHAT, REFUSE, TAKE_KEYBOARD, TYPE
from toolwatch.views.app.keys.key import YES_OR_NO, HelpSection, Key
from toolwatch.views.app.tabs.terminal import TerminalPane
from toolwatch.views.app.watch_app import AppPart, WatchApp

_ECHO_S = 0.015


class Answering(AppPart):
    HELP_SECTION = HelpSection.PROGRAM
    KEYS = (
        ANSWER,
        APPROVE,
        REFUSE,
        Key({"up": "scroll_question(-1)", "down": "scroll_question(1)"}, focus=(*YES_OR_NO, Focus.PASSWORD)),
        Key({"pageup": "scroll_question(-5)", "pagedown": "scroll_question(5)"}, focus=YES_OR_NO),
        Key({"enter": "send"}, "send a line; typed ahead, it feeds the next read", "send", (Focus.CHAT,), rank=1),
        Key({"enter": "send_password"}, hint="send", focus=(Focus.PASSWORD,), rank=1),
        Key({"up": "recall(-1)", "down": "recall(1)"}, "lines sent before", "history", (Focus.CHAT,), rank=3),
        Key(
            {"ctrl+u": "take_back"},
            "clear the line; then take back a line typed ahead",
            "take back",
            (Focus.CHAT,),
            hint_if=lambda frame: bool(frame.chat and frame.chat.typed_ahead),
            rank=2,
        ),
        Key({"ctrl+d": "end_input"}, "end of input", "end of input", (Focus.CHAT, Focus.PASSWORD), rank=4),
        LEAVE_CHAT,
        TYPE,
        GIVE_KEYBOARD,
        TAKE_KEYBOARD,
    )

    def __init__(
        self, app: WatchApp, boxes: Boxes, terminal_pane: TerminalPane, terminal_size: Callable[[], Size]
    ) -> None:
        """`terminal_size` gives the room that the program's terminal has, or would have if it were visible."""
        super().__init__(app)
        self._keyboard = app.keyboard
        self._boxes, self._terminal_pane, self._terminal_size = boxes, terminal_pane, terminal_size

    def before_frame(self) -> None:
        self._keyboard.update(line_begun=self._boxes.line_begun)

    def add_to(self, frame: Frame) -> Frame:
        keyboard = self._keyboard
        terminal = None if frame.run.over else self.app.source.terminal
        return frame._replace(
            focus=keyboard.focus,
            live=self.app.source.owns_program and not frame.run.over,
            has_terminal=terminal is not None,
            wants_keys=terminal is not None and terminal.wants_keys,
            draws=terminal is not None and (terminal.wants_keys or terminal.has_own_screen),
            chat=keyboard.chat,
            question=keyboard.question,
            confirmation=keyboard.confirmation,
        )

    def show(self, frame: Frame) -> None:
        if self.app.source.terminal and (frame.draws or frame.tab == "Terminal"):
            self._terminal_pane.follow(self.app.source.terminal, self._terminal_size())

    def changes_without_events(self) -> bool:
        shown = self.app.shown
        return shown is not None and shown.has_terminal and shown.tab == "Terminal"

    async def take_typing(self, event: events.Key | events.Paste) -> None:
        """Pass the typing to the program's terminal or to the input that has the keyboard."""
        focus = self._keyboard.focus
        if focus is Focus.PROGRAM:
            self._terminal_pane.send(event)
            self.app.set_timer(_ECHO_S, self.app.draw)
        elif field := self._boxes.input_for(focus):
            await field.take(event)
        elif focus is Focus.CONFIRMATION and (isinstance(event, events.Paste) or event.is_printable):
            self._keyboard.settle_confirmation(False)  # So that typing `query` does not quit.
            self.app.draw()

    def action_answer(self, yes: bool) -> None:
        if self._keyboard.confirmation:
            self._keyboard.settle_confirmation(yes)
        else:
            self._keyboard.answer(YES if yes else "no")

    def action_scroll_question(self, rows: int) -> None:
        self._boxes.scroll_question(rows)

    def action_go_to_question(self) -> None:
        self._keyboard.go_to_question()

    def action_go_to_viewer(self) -> None:
        self._keyboard.go_to(Focus.VIEWER)

    def action_go_to_chat(self) -> None:
        self._keyboard.go_to(Focus.CHAT)

    def action_give_keyboard(self) -> None:
        self._keyboard.go_to(Focus.PROGRAM)

    def action_send(self) -> None:
        """Each line of a paste feeds one read, as it does in a terminal."""
        field = self._input()
        if chat := self._keyboard.chat:
            chat.history.add(field.value)
        for line in field.take_lines():
            self._keyboard.enter_line(line)

    def action_send_password(self) -> None:
        self._keyboard.answer(self._input().take_lines()[0])

    def action_end_input(self) -> None:
        """As in a shell, ctrl+d deletes a character where the line is not empty."""
        if self._input().value:
            self._input().action_delete_right()
        elif self._keyboard.focus is Focus.PASSWORD:
            self._keyboard.answer(END_OF_INPUT)
        else:
            self._keyboard.enter_line(END_OF_INPUT)

    def action_recall(self, step: int) -> None:
        if chat := self._keyboard.chat:
            self._input().put(chat.history.step(step, self._input().value))

    def action_take_back(self) -> None:
        field, chat = self._input(), self._keyboard.chat
        if field.value:
            field.action_delete_left_all()
        elif chat and chat.typed_ahead:
            field.put(chat.typed_ahead.pop() or "")

    def _input(self) -> LineInput:
        field = self._boxes.input_for(self._keyboard.focus)
        assert field is not None, "These actions are bound only where an input has the keyboard."
        return field
