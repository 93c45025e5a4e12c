"""The boxes under the panels: the chat's input, and a question."""

import re

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static

from toolwatch.values.text import one_line
from toolwatch.views.app.drawing.pane import ScrollingPane
from toolwatch.views.app.drawing.spans import Row, diff_tone
from toolwatch.views.app.drawing.wrapping import wrapped
from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.keys.border_keys import (
    ANSWER,
    APPROVE,
    GO_LIVE,
    LEAVE_CHAT,
    RAISE_LIMIT,
    REFUSE,
    STOP_RUN,
    TAKE_KEYBOARD,
    TYPE,
    USE_RECORDED,
)
from toolwatch.views.app.keys.key import Key

_LINE_BREAK = "␤"
_CONTROL_CODES = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")
_EDITING_ACTIONS = {binding.key: binding.action for binding in Binding.make_bindings(Input.BINDINGS)}
_MARGINS = 4


class LineInput(Input):
    """An input that the app hands each key to, and waits for.

    Left to Textual, letters and keys such as enter take different queues, and overtake each other in fast typing.
    """

    def __init__(self, id: str, placeholder: str = "", password: bool = False) -> None:
        super().__init__(id=id, placeholder=placeholder, password=password, compact=True, select_on_focus=False)
        self.cursor_blink = False

    async def take(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Paste):
            self.replace(_CONTROL_CODES.sub("", _LINE_BREAK.join(event.text.splitlines())), *self.selection)
        elif event.is_printable and event.character:
            self.replace(event.character, *self.selection)
        elif action := _EDITING_ACTIONS.get(event.key):
            await self.app.run_action(action, self)

    def put(self, text: str) -> None:
        self.value, self.cursor_position = text, len(text)

    def take_lines(self) -> list[str]:
        """Empties the input. There are several lines only after a paste."""
        lines = self.value.split(_LINE_BREAK)
        self.put("")
        return lines


class ChatBox(Widget):
    def __init__(self) -> None:
        super().__init__(id="chat-box")
        self._label, self._labelled = Static(), ""
        self.input = LineInput("chat-input")

    def compose(self) -> ComposeResult:
        yield from (self._label, self.input)

    def show(self, frame: Frame) -> None:
        chat, has_keys = frame.chat, frame.focus is Focus.CHAT
        question_has_keys = frame.focus in (Focus.APPROVAL, Focus.PASSWORD, Focus.CONFIRMATION)
        self.display = chat is not None and not question_has_keys and (has_keys or not frame.run.over)
        if chat is None:
            return
        if chat.label != self._labelled:
            self._labelled = chat.label
            self._label.update(Content(chat.label))
        if chat.question:
            call = frame.run.calls.get(chat.question.call or "")
            title = f"{call.name if call else 'The program'} asks"
        elif frame.run.over:
            title = "The program has ended"
        else:
            title = f"{len(chat.typed_ahead):,} typed ahead" if chat.typed_ahead else "Type ahead"
        way_here = {Focus.VIEWER: [TYPE], Focus.PROGRAM: [TAKE_KEYBOARD]}.get(frame.focus, [])
        _set_border(self, title, way_here)
        self.set_class(bool(chat.question), "-asking")
        self.set_class(has_keys, "-has-keys")

    async def on_click(self) -> None:
        await self.run_action(f"app.press('{TYPE.first_name}')")


class QuestionBox(Widget):
    """A yes/no question, a request for a password, or a question of the gate's."""

    def __init__(self) -> None:
        super().__init__(id="question-box")
        self.text = _QuestionText()
        self.input = LineInput("password", password=True)

    def compose(self) -> ComposeResult:
        yield from (self.text, self.input)

    def ask(self, frame: Frame, title: str, text: str, secret: bool) -> None:
        self.display, self.input.display = True, secret
        keys = {
            Focus.APPROVAL: [APPROVE, REFUSE],
            Focus.CONFIRMATION: [APPROVE, REFUSE],
            Focus.PASSWORD: [],
            Focus.PROGRAM: [TAKE_KEYBOARD],
        }
        _set_border(self, title, keys.get(frame.focus, [ANSWER]))
        self.text.set_text(text)
        self.text.show(frame)

    def ask_for_gate(self, frame: Frame, title: str, text: str) -> None:
        """It leaves the keyboard with the viewer, so that the run can be read before the question is answered."""
        self.display, self.input.display = True, False
        keys = (RAISE_LIMIT, GO_LIVE, USE_RECORDED, STOP_RUN, LEAVE_CHAT, TAKE_KEYBOARD)
        _set_border(self, title, [key for key in keys if key.applies(frame)])
        self.text.set_text(text, is_diff=True)
        self.text.show(frame)


class _QuestionText(ScrollingPane):
    def __init__(self) -> None:
        super().__init__("question")
        self._text, self._top = "", 0
        self._laid_out: tuple[str, int, int] | None = None
        self._rows: list[Row] = []

    def set_text(self, text: str, is_diff: bool = False) -> None:
        width, height = self.app.size
        if text != self._text:
            self._text, self._top = text, 0
        if (text, width, height) != self._laid_out:
            self._laid_out = text, width, height
            toned = ((line, diff_tone(line) if is_diff else "text") for line in text.split("\n"))
            self._rows = [row for line, tone in toned for row in wrapped(line, tone, width - _MARGINS)]
            self.styles.height = min(len(self._rows), max(height // 2 - 2, 2))

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        """The last row says so if part of the question is scrolled out of view."""
        if len(self._rows) <= height:
            return self._rows
        self._top = min(self._top, len(self._rows) - height)
        below = len(self._rows) - self._top - height
        rows = self._rows[self._top : self._top + height]
        return [*rows[:-1], [(f"↓ {below + 1:,} more lines", "warning")]] if below else rows

    def scroll_rows(self, rows: int) -> None:
        self._top = max(self._top + rows, 0)
        self.redraw()


def _set_border(box: Widget, title: str, keys: list[Key]) -> None:
    """Show the title and the keys in the box's border. The keys can be clicked."""
    hints = "  ".join(
        f"[@click=app.press('{key.first_name}')]{Content(key.hint_label).markup} {key.hint}[/]" for key in keys
    )
    heading, footing = Content(one_line(title)), Content.from_markup(hints)
    if (heading.markup, footing.markup) != (box.border_title or "", box.border_subtitle or ""):
        box.border_title, box.border_subtitle = heading, footing
