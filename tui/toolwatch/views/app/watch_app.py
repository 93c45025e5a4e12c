"""What the full and the inline app share: taking keys, talking to the program, and quitting."""

from collections.abc import Sequence
from typing import ClassVar

from textual import events
from textual.geometry import Size
from textual.theme import Theme

from toolwatch.core.feed.config import StreamingConfig
from toolwatch.core.source import Source
from toolwatch.protocol.controls import YES
from toolwatch.views.app.boxes.area import Boxes
from toolwatch.views.app.boxes.chat import END_OF_INPUT
from toolwatch.views.app.boxes.prompts import LineInput
from toolwatch.views.app.drawing.theme import DARK
from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.frame_loop import DrawingApp
from toolwatch.views.app.keys.key import Key, action_for
from toolwatch.views.app.keys.keyboard import Confirmation, Keyboard
from toolwatch.views.app.tabs.terminal import TerminalPane
from toolwatch.views.wording import words

_QUIT = "Quit?"
_ECHO_S = 0.015


class WatchApp(DrawingApp, inherit_bindings=False):
    """Keys are looked up in `KEYS` and acted on one at a time, so each finds the screen as the last one left it."""

    KEYS: ClassVar[Sequence[Key]] = ()

    def __init__(self, source: Source, config: StreamingConfig, exit_when_done: bool, theme: Theme = DARK) -> None:
        super().__init__(source, config, exit_when_done, theme)
        self.keyboard = Keyboard(source)
        self.boxes = Boxes()
        self.terminal_pane = TerminalPane()
        self.shown: Frame | None = None
        """The frame that is on screen. A key means what its hint said."""

    def terminal_size(self) -> Size:
        """The room that the program's terminal has, or would have if it were in sight."""
        raise NotImplementedError

    def frame(self) -> Frame:
        frame, keyboard = super().frame(), self.keyboard
        terminal = None if frame.run.over else self.source.terminal
        return frame._replace(
            focus=keyboard.focus,
            live=self.source.stops_with_us and not frame.run.over,
            has_terminal=terminal is not None,
            wants_keys=terminal is not None and terminal.wants_keys,
            draws=terminal is not None and (terminal.wants_keys or terminal.has_own_screen),
            chat=keyboard.chat,
            question=keyboard.question,
        )

    def draw(self) -> None:
        self.keyboard.update(line_begun=self.boxes.line_begun)
        super().draw()

    def show(self, frame: Frame) -> None:
        self.shown = frame
        self.boxes.show(frame, self.keyboard.confirmation)
        if self.source.terminal and (frame.draws or frame.tab == "Terminal"):
            self.terminal_pane.follow(self.source.terminal, self.terminal_size())
        super().show(frame)

    def changes_without_events(self) -> bool:
        return self.shown is not None and self.shown.has_terminal and self.shown.tab == "Terminal"

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
            return
        self.hold_events_for_key()
        self.keyboard.note_key()
        name = None
        if isinstance(event, events.Key):
            typed = event.character if event.is_printable and event.key != "space" else None
            name = typed if typed and not event.key.startswith(("alt+", "ctrl+")) else event.key
        if not (name and await self.action_press(name)):
            await self.take_typing(event)

    async def action_press(self, name: str) -> bool:
        """Do what the key of that name does now. False if that is nothing."""
        action = action_for(self.KEYS, name, self.shown) if self.shown else None
        if action:
            await self.run_action(action)
            self.draw()
        return action is not None

    async def take_typing(self, event: events.Key | events.Paste) -> None:
        """What is no key of the viewer's goes to whoever has the keyboard."""
        focus = self.keyboard.focus
        if focus is Focus.PROGRAM:
            self.terminal_pane.send(event)
            self.set_timer(_ECHO_S, self.draw)
        elif field := self.boxes.input_for(focus):
            await field.take(event)
        elif focus is Focus.CONFIRMATION and (isinstance(event, events.Paste) or event.is_printable):
            self.keyboard.settle_confirmation(False)  # So that typing `query` does not quit.
            self.draw()

    def action_ask_to_quit(self) -> None:
        """Asks only while there is a program to stop. A second `q` is a yes."""
        run, asked = self.source.run, self.keyboard.confirmation
        if run.over or not self.source.stops_with_us or (asked and asked.title == _QUIT):
            self.action_leave()
        else:
            running = run.counts["running"]
            what = words.counted(running, "running call") if running else "the program"
            self.keyboard.confirmation = Confirmation(_QUIT, f"Quitting stops {what}.", self.action_leave)

    def action_leave(self) -> None:
        self.source.dismiss()
        self.exit()

    def action_answer(self, yes: bool) -> None:
        if self.keyboard.confirmation:
            self.keyboard.settle_confirmation(yes)
        else:
            self.keyboard.answer(YES if yes else "no")

    def action_scroll_question(self, rows: int) -> None:
        self.boxes.scroll_question(rows)

    def action_go_to_question(self) -> None:
        self.keyboard.go_to_question()

    def action_go_to_viewer(self) -> None:
        self.keyboard.go_to(Focus.VIEWER)

    def action_go_to_chat(self) -> None:
        self.keyboard.go_to(Focus.CHAT)

    def action_give_keyboard(self) -> None:
        self.keyboard.go_to(Focus.PROGRAM)

    def action_send(self) -> None:
        """Each line of a paste feeds one read, as it does in a terminal."""
        field = self._input()
        if chat := self.keyboard.chat:
            chat.history.add(field.value)
        for line in field.take_lines():
            self.keyboard.enter_line(line)

    def action_send_password(self) -> None:
        self.keyboard.answer(self._input().take_lines()[0])

    def action_end_input(self) -> None:
        """As in a shell, it deletes a character where the line is not empty."""
        if self._input().value:
            self._input().action_delete_right()
        elif self.keyboard.focus is Focus.PASSWORD:
            self.keyboard.answer(END_OF_INPUT)
        else:
            self.keyboard.enter_line(END_OF_INPUT)

    def action_recall(self, step: int) -> None:
        if chat := self.keyboard.chat:
            self._input().put(chat.history.step(step, self._input().value))

    def action_take_back(self) -> None:
        field, chat = self._input(), self.keyboard.chat
        if field.value:
            field.action_delete_left_all()
        elif chat and chat.typed_ahead:
            field.put(chat.typed_ahead.pop() or "")

    def _input(self) -> LineInput:
        field = self.boxes.input_for(self.keyboard.focus)
        assert field is not None, "These actions are bound only where an input has the keyboard."
        return field
