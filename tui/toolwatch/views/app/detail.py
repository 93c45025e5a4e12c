"""The lower panel: four tabs, named in its border."""

from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget

from toolwatch.views.app.frame import Frame
from toolwatch.views.app.panes.answer import AnswerPane
from toolwatch.views.app.panes.call import CallPane
from toolwatch.views.app.panes.console import ConsolePane
from toolwatch.views.app.panes.text_pane import TextPane
from toolwatch.views.app.panes.timeline import Timeline


class Detail(Widget):
    """To add a tab, write its pane and add it to `tabs`."""

    def __init__(self) -> None:
        super().__init__(id="detail")
        self.tabs: dict[str, TextPane | Timeline] = {
            "Call": CallPane(),
            "Timeline": Timeline(),
            "Answer": AnswerPane(),
            "Console": ConsolePane(),
        }
        self.tab = "Call"
        self._console_seen = 0
        self._titled: tuple[str, bool] | None = None

    @property
    def pane(self) -> TextPane | Timeline:
        return self.tabs[self.tab]

    def compose(self) -> ComposeResult:
        yield from self.tabs.values()

    def show(self, frame: Frame) -> None:
        printed = frame.run.console.total
        if self.tab == "Console":
            self._console_seen = printed
        unseen = printed > self._console_seen
        if (self.tab, unseen) != self._titled:
            self._titled = self.tab, unseen
            self.border_title = Content.from_markup(
                " [$faint]│[/] ".join(self._title(name, unseen) for name in self.tabs)
            )
            for name, pane in self.tabs.items():
                pane.display = name == self.tab
        self.pane.show(frame)

    def _title(self, name: str, unseen: bool) -> str:
        style = "bold underline $primary" if name == self.tab else "not bold $muted"
        return f"[@click=app.tab('{name}')][{style}]{name}{'*' * (unseen and name == 'Console')}[/][/]"
