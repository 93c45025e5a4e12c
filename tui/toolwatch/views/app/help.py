"""The help screen: the keys and the legend."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Static

from toolwatch.views.app.spans import fit

_SECTIONS = {
    "Keys": {
        "↑ ↓  j k": "select a call; zoomed, scroll",
        "pgup pgdn home end": "the same, further",
        "shift+↑ ↓  J K": "scroll the lower panel",
        "enter  esc": "zoom it; back, and follow the work again",
        "tab  1 2 3 4": "Call, Timeline, Answer, Console",
        "e  /  y": "next failure, search, copy",
        "t": "light or dark",
        "q  ctrl+c": "quit; quit without asking",
    },
    "In a file": {"space  + -": "play or pause; faster, slower", "← →  , .": "seek 5 s; step one event"},
    "Legend": {
        "⏳ ✓ ✗": "running, succeeded, failed or interrupted",
        "┃": "written to standard error",
        "silent 31 s": "no event from the call or its children",
        "same call ×5": "the same tool with the same arguments",
    },
}


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,question_mark,enter", "dismiss")]

    def compose(self) -> ComposeResult:
        with VerticalScroll() as box:
            box.border_title, box.border_subtitle = "Help", "esc close"
            for title, rows in _SECTIONS.items():
                lines = (f"[$primary]{fit(keys, 20)}[/]{meaning}" for keys, meaning in rows.items())
                yield Static("\n".join([f"[bold]{title}[/]", *lines]))

    def on_click(self) -> None:
        self.dismiss()
