"""The upper panels, Tools beside or above the Feed, and how much of the screen they get."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget

from toolwatch.views.app.frame import Frame
from toolwatch.views.app.panes.feed import Feed
from toolwatch.views.app.panes.tools import Tools
from toolwatch.views.app.panes.totals import Totals

WIDE = 110
TALL = 18
_BORDERS = 2
_LEAST_TOTALS = 6


class Overview(Widget):
    """It grows with the calls, to a little over half the screen; the lower panel has the rest."""

    def __init__(self) -> None:
        super().__init__(id="overview")
        self.tools, self._feed, self._totals = Tools(), Feed(), Totals()
        self.tools.border_title = "Tools"
        self._side = Vertical(self._feed, self._totals, id="side")
        self._sized: tuple[int | str, int, bool] | None = None

    def compose(self) -> ComposeResult:
        yield from (self.tools, self._side)

    def show(self, frame: Frame) -> None:
        sizes = _sizes(frame, self.app.size.width, self.app.size.height - frame.prompt_rows)
        if sizes != self._sized:
            self._sized = height, feed, totals = sizes
            self.styles.height, self._feed.styles.height = height, feed
            self._side.display, self._totals.display = bool(feed), totals
        for pane in (self.tools, self._feed, self._totals):
            pane.show(frame)


def _sizes(frame: Frame, width: int, height: int) -> tuple[int | str, int, bool]:
    """The height of the whole and of the Feed, and whether there is room for the Totals."""
    if height < TALL:
        return "1fr", 0, False
    room = height - 2
    feed = 0 if frame.config.progress_style == "line" else (frame.config.progress_max_lines or room) + _BORDERS
    calls = max(frame.run.total, 7) + _BORDERS
    if width < WIDE:
        feed = min(feed, room * 3 // 10)
        return min(calls + feed, room * 7 // 10), feed, False
    whole = min(max(calls, feed + _LEAST_TOTALS * (room >= 32)), room * 3 // 5)
    totals = bool(feed) and whole - feed >= _LEAST_TOTALS
    return whole, feed if totals or not feed else whole, totals
