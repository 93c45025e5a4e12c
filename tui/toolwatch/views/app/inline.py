"""`--ui inline`: a few live lines under the prompt."""

from textual.app import ComposeResult
from textual.geometry import Size

from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.keys.key import INLINE_KEYS
from toolwatch.views.app.panels.call_table import CallTable
from toolwatch.views.app.panels.header import Header
from toolwatch.views.app.panels.hints import Hints
from toolwatch.views.app.panels.notice import Notice
from toolwatch.views.app.tabs.chat import ChatPane
from toolwatch.views.app.watch_app import WatchApp

_OTHER_ROWS = 7
"""The header, a notice, the input's box and the hints."""
_MOST_TEXT_ROWS = 12


class InlineApp(WatchApp):
    """Its parts grow and do not shrink, so that the lines above them stay where they are."""

    INLINE_PADDING = 0
    KEYS = INLINE_KEYS

    def compose(self) -> ComposeResult:
        self._calls, self._chat, self._hints = CallTable(), ChatPane(), Hints(self.KEYS)
        self._tab = ""
        panes = Header(), Notice(), self._calls, self._chat, self.terminal_pane
        self.panes = (*panes, self._hints)
        yield from (*panes, self.boxes, self._hints)

    def terminal_size(self) -> Size:
        return Size(self.size.width, self._text_rows())

    def frame(self) -> Frame:
        frame = super().frame()
        if frame.focus is Focus.PROGRAM or (frame.draws and frame.focus is Focus.VIEWER):
            self._tab = "Terminal"
        elif frame.chat and (frame.focus is Focus.CHAT or not self._tab):
            self._tab = "Chat"
        return frame._replace(tab=self._tab)

    def show(self, frame: Frame) -> None:
        self._chat.display, self.terminal_pane.display = frame.tab == "Chat", frame.tab == "Terminal"
        self._hints.display = bool(frame.tab) or frame.focus is Focus.PASSWORD
        text_rows = self._text_rows() if frame.tab else 0
        if frame.tab == "Chat" and frame.chat:
            self._chat.styles.height = min(
                sum(len(line) // self.size.width + 1 for line, _ in frame.chat.lines()[-text_rows:]), text_rows
            )
        self.terminal_pane.styles.height = text_rows + 2  # With its borders.
        wanted = 0 if self.config.progress_style == "line" else self.config.progress_max_lines or self.size.height
        rows = min(len(frame.run.calls), wanted, max(self.size.height - _OTHER_ROWS - text_rows, 1))
        self._calls.styles.height = rows and rows + 1  # With its bottom border, which says how many more there are.
        super().show(frame)

    def _text_rows(self) -> int:
        return max(min(self.size.height // 2, _MOST_TEXT_ROWS), 1)
