"""The base of every pane."""

from itertools import zip_longest

from rich.segment import Segment
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from toolwatch.views.app.drawing.spans import CURSOR, Row
from toolwatch.views.app.frame import Frame

ALL_THE_WAY = 10**9
"""As a number of rows to move: to the start or the end."""


class Pane(Widget):
    """Draws `rows` through the Line API, and repaints only the rows that differ from the last frame's."""

    ALLOW_SELECT = False

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self.frame: Frame | None = None
        self.painted: list[Row] = []
        self._laid_out_for = Size(0, 0)

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        raise NotImplementedError

    def show(self, frame: Frame) -> None:
        recoloured = self.frame is None or frame.palette is not self.frame.palette
        self.frame = frame
        before, (width, _) = self.painted, self._lay_out(frame)
        changed: list[Region] = []
        for y, (old, new) in enumerate(zip_longest(before, self.painted)):
            if old != new:
                top = changed.pop().y if changed and changed[-1].bottom == y else y
                changed.append(Region(0, top, width, y + 1 - top))
        if recoloured:
            self.refresh()
        elif changed:
            self.refresh(*changed)

    def redraw(self) -> None:
        if self.frame:
            self.show(self.frame)

    def render_lines(self, crop: Region) -> list[Strip]:
        """Lay the rows out again if the size has changed, so that the first paint at a new size is right."""
        if self.frame and self.size != self._laid_out_for:
            self._lay_out(self.frame)
        return super().render_lines(crop)

    def _lay_out(self, frame: Frame) -> Size:
        width, height = self._laid_out_for = self.size
        self.painted = self.rows(frame, width, height)[:height] if width and height else []
        return self._laid_out_for

    def caption(self, text: str) -> None:
        """Put plain text in the bottom border."""
        owner = self if self.styles.border_bottom[0] else self.parent
        caption = Content(text)
        if isinstance(owner, Widget) and (owner.border_subtitle or "") != caption.markup:
            owner.border_subtitle = caption

    def render_line(self, y: int) -> Strip:
        if self.frame is None or y >= len(self.painted):
            return Strip([], 0)
        row, style = self.painted[y], self.frame.palette.style
        lit = row[:1] == [CURSOR]
        return Strip([Segment(text, style(tone, lit)) for text, tone in row if text])


class ScrollingPane(Pane):
    """A pane over more rows than it has room for.

    It keeps its place by what it shows, not by an offset, since rows above come and go. Textual's `ScrollView`
    would also lay the screen out again for every row added.
    """

    _WHEEL_ROWS = 3

    def scroll_rows(self, rows: int) -> None:
        raise NotImplementedError

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(self._WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-self._WHEEL_ROWS)
