"""The line of key hints. Unlike Textual's `Footer` it drops the lesser ones to fit, so the way out is always there."""

from collections.abc import Sequence

from toolwatch.views.app.drawing.pane import Pane
from toolwatch.views.app.drawing.spans import Row, spread, width_of
from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.keys.key import Key


class Hints(Pane):
    def __init__(self, keys: Sequence[Key]) -> None:
        super().__init__("hints")
        self._keys = sorted((key for key in keys if key.hint), key=lambda key: key.rank)

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        offered = [key for key in self._keys if key.applies(frame) and key.hint_if(frame)]
        right = [span for key in offered if key.pinned for span in _hint(key)]
        left: Row = [(f" {frame.flash}  ", "accent")] if frame.flash else []
        if frame.focus is Focus.PROGRAM:
            left = [(" Every key goes to the program. ", "warning")]
        for key in offered:
            if not key.pinned and width_of(left + _hint(key) + right) < width:
                left += _hint(key)
        return [spread(left, right, width)]


def _hint(key: Key) -> Row:
    return [(f" {key.hint_label}", "key"), (f" {key.hint} ", "muted")]
