"""The help screen: the keys that the app's parts declare, and the legend."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Static

from toolwatch.views.app.drawing.spans import fit
from toolwatch.views.app.keys.key import HelpSection, Key
from toolwatch.views.app.watch_app import AppPart
from toolwatch.views.wording import call_words, gate_words

_LABEL_CELLS = 16
_TWO_COLUMNS_FROM = 146
_LEGEND = {
    "⏳ ✓ ✗": "running, succeeded, failed or interrupted",
    call_words.REQUEST_GLYPH: "a request to a model",
    gate_words.HELD_GLYPH: "a request that is held, and not sent yet",
    "replayed": "answered from a recording; tools run for real",
    "reused": "replayed, though the request differs",
    "inferred": "read from the model's messages; timed by its batch",
    "~  ≥": "an estimate; a total that lacks some requests",
    "┃": "written to standard error",
    "silent 31 s": "no event from the call or its children",
    "same call ×5": "the same tool with the same arguments",
}


class Help(ModalScreen[None]):
    def __init__(self, parts: Sequence[AppPart]) -> None:
        super().__init__()
        self._keys: dict[HelpSection, list[Key]] = {section: [] for section in HelpSection}
        for part in parts:
            self._keys[part.HELP_SECTION] += part.KEYS

    def compose(self) -> ComposeResult:
        sections = [
            _section(section.value, [(key.help_label, key.help) for key in keys if key.help])
            for section, keys in self._keys.items()
        ]
        sections.append(_section("Marks", list(_LEGEND.items())))
        half = len(sections) // 2
        columns = [sections[:half], sections[half:]] if self.app.size.width >= _TWO_COLUMNS_FROM else [sections]
        with VerticalScroll(classes="-two-columns" if len(columns) > 1 else "") as box, Horizontal():
            box.border_title, box.border_subtitle = "Help", "↑↓ scroll  esc close"
            for column in columns:
                yield Static(Content("\n\n").join(column))

    async def on_click(self) -> None:
        await self.run_action("app.press('escape')")


def _section(title: str, rows: list[tuple[str, str]]) -> Content:
    lines = (Content.assemble((fit(label, _LABEL_CELLS), "$primary"), meaning) for label, meaning in rows)
    return Content("\n").join([Content.styled(title, "bold"), *lines])
