"""The boxes that take typing: a question, a yes or no, and the search."""

from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, Static

from toolwatch.probe.questions import YES

_LINE_BREAK = "␤"


class _Lines(Input):
    """Keeps every line of a paste, as a terminal does: the next reads get the rest."""

    def on_paste(self, event: events.Paste) -> None:
        event.text = _LINE_BREAK.join(event.text.splitlines())


class Prompt(Widget):
    """Asks for a line of text, or with `kind="confirm"` for a yes, which only `y` gives."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,Y", f"confirm('{YES}')"),
        Binding("n,N,escape,enter", "confirm('no')"),
        Binding("ctrl+d", "end_input", priority=True),
    ]

    @dataclass
    class Answered(Message):
        prompt: "Prompt"
        answer: str | None

    def __init__(self, key: str | None, title: str, text: str, kind: str, lead_in: str) -> None:
        super().__init__()
        self.key, self._confirms = key, kind == "confirm"
        self._text = VerticalScroll(Static(Content.assemble((lead_in and f"{lead_in}\n", "$muted"), text)))
        self._input = None if self._confirms else _Lines(password=kind == "secret", compact=True)
        self.field: Widget = self._input or self._text
        self.border_title = Content(title)
        self.border_subtitle = (
            f"[@click=confirm('{YES}')]y yes[/]  [@click=confirm('no')]n no[/]"
            if self._confirms
            else "enter send  ctrl+d end of input"
        )

    def compose(self) -> ComposeResult:
        yield self._text
        if self._input:
            yield self._input

    def on_mount(self) -> None:
        if self._input:
            self._text.anchor()

    def action_confirm(self, answer: str) -> None:
        if self._confirms:
            self.post_message(self.Answered(self, answer))

    def action_end_input(self) -> None:
        self.post_message(self.Answered(self, None))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self.post_message(self.Answered(self, event.value.replace(_LINE_BREAK, "\n")))

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()


def search_box(query: str) -> Input:
    return Input(query, placeholder="Search names, arguments, output and errors", id="search", compact=True)
