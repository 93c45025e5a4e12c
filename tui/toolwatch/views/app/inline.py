"""`--ui inline`: a few live lines under the prompt."""

from textual.app import ComposeResult
from textual.geometry import Size

from toolwatch.views.app.boxes.area import Boxes
from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.keys.answering import Answering
from toolwatch.views.app.keys.gating import Gating
from toolwatch.views.app.keys.quitting import Quitting
from toolwatch.views.app.panels.call_table import CallTable
from toolwatch.views.app.panels.header import Header
from toolwatch.views.app.panels.hints import Hints
from toolwatch.views.app.panels.notice import Notice
from toolwatch.views.app.tabs.chat import ChatPane
from toolwatch.views.app.tabs.terminal import TerminalPane
from toolwatch.views.app.watch_app import AppPart, WatchApp

_OTHER_ROWS = 7
"""The header, a notice, the input's box and the hints."""
_MOST_TEXT_ROWS = 12


class InlineApp(WatchApp):
    INLINE_PADDING = 0

    def compose(self) -> ComposeResult:
        layout, boxes = _InlineLayout(self), Boxes()
        self.parts = Answering(self, boxes, layout.terminal, layout.terminal_size), layout, Gating(self), Quitting(self)
        self.panes = panes = (
            Header(),
            Notice(),
            layout.calls,
            layout.chat,
            layout.terminal,
            boxes,
            Hints(self.declared_keys),
        )
        yield from panes


class _InlineLayout(AppPart):
    """The panes grow and do not shrink, so that the lines above them stay where they are."""

    def __init__(self, app: WatchApp) -> None:
        super().__init__(app)
        self.calls, self.chat, self.terminal = CallTable(), ChatPane(), TerminalPane()
        self._tab = ""

    def terminal_size(self) -> Size:
        return Size(self.app.size.width, self._text_rows())

    def add_to(self, frame: Frame) -> Frame:
        if frame.focus is Focus.PROGRAM or (frame.draws and frame.focus is Focus.VIEWER):
            self._tab = "Terminal"
        elif frame.chat and (frame.focus is Focus.CHAT or not self._tab):
            self._tab = "Chat"
        return frame._replace(tab=self._tab)

    def show(self, frame: Frame) -> None:
        self.chat.display, self.terminal.display = frame.tab == "Chat", frame.tab == "Terminal"
        self.app.query_one(Hints).display = bool(frame.tab) or frame.paused or frame.focus is Focus.PASSWORD
        text_rows = self._text_rows() if frame.tab else 0
        if frame.tab == "Chat" and frame.chat:
            self.chat.styles.height = min(
                sum(len(line) // self.app.size.width + 1 for line, _ in frame.chat.lines()[-text_rows:]), text_rows
            )
        self.terminal.styles.height = text_rows + 2  # With its borders.
        wanted = 0 if frame.config.progress_style == "line" else frame.config.progress_max_lines or self.app.size.height
        rows = min(len(frame.run.calls), wanted, max(self.app.size.height - _OTHER_ROWS - text_rows, 1))
        self.calls.styles.height = rows and rows + 1  # With its bottom border, which says how many more there are.

    def _text_rows(self) -> int:
        return max(min(self.app.size.height // 2, _MOST_TEXT_ROWS), 1)
