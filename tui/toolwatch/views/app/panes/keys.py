"""The line of key hints. Unlike Textual's `Footer` it drops the lesser ones to fit, so `q quit` is always there."""

from toolwatch.views.app.frame import Frame
from toolwatch.views.app.panes.pane import Pane
from toolwatch.views.app.spans import Row, spread, width_of


class Keys(Pane):
    def __init__(self) -> None:
        super().__init__("keys")

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        if frame.typing:
            return [spread([], _hint("ctrl+c", "quit"), width)]
        hints = [("↑↓", "move"), ("esc", "back")] if frame.zoomed else [("↑↓", "select"), ("enter", "zoom")]
        if frame.query:
            hints.append(("esc", "clear search"))
        if frame.playback:
            hints += [("space", "pause" if frame.playback.playing else "play"), ("←→", "seek"), (", .", "step")]
        hints += [("tab", "next tab"), ("e", "next failure"), ("/", "search"), ("y", "copy")]
        always = _hint("?", "help") + _hint("q", "quit")
        row: Row = [(f" {frame.flash}  ", "accent")] if frame.flash else []
        for hint in hints:
            if width_of(row + _hint(*hint) + always) < width:
                row += _hint(*hint)
        return [spread(row, always, width)]


def _hint(key: str, meaning: str) -> Row:
    return [(f" {key}", "key"), (f" {meaning} ", "muted")]
