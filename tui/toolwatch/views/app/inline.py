"""`--ui inline`: a few live lines under the prompt."""

from textual.app import ComposeResult

from toolwatch.views.app.base import WatchApp
from toolwatch.views.app.panes.header import Header
from toolwatch.views.app.panes.notice import Notice
from toolwatch.views.app.panes.tools import Tools


class InlineApp(WatchApp):
    INLINE_PADDING = 0

    def compose(self) -> ComposeResult:
        self._tools = Tools()
        self._height = 0
        panes = Header(), Notice(), self._tools
        self.panes = panes
        yield from panes

    def draw(self) -> None:
        """The list grows to the feed's length and never shrinks, so the lines above it stay where they are."""
        wanted = 0 if self.config.progress_style == "line" else self.config.progress_max_lines or self.size.height
        height = min(self.source.run.total, wanted, max(self.size.height - 6, 1))
        if height != self._height:
            self._height = height
            self._tools.styles.height = height + 1  # With its bottom border, where it says how many more there are.
        super().draw()
