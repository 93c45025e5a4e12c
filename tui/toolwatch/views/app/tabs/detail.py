"""The lower panel: tabs, named in its border."""

from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget

from toolwatch.views.app.drawing.pane import Pane
from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.tabs.answer import AnswerPane
from toolwatch.views.app.tabs.call import CallPane
from toolwatch.views.app.tabs.chat import ChatPane
from toolwatch.views.app.tabs.console import ConsolePane
from toolwatch.views.app.tabs.context import ContextPane
from toolwatch.views.app.tabs.conversations import ConversationsPane
from toolwatch.views.app.tabs.statistics import StatisticsPane
from toolwatch.views.app.tabs.terminal import TerminalPane
from toolwatch.views.app.tabs.text_pane import TextPane
from toolwatch.views.app.tabs.timeline import Timeline

_SEPARATOR = " │ "
_CORNERS = 6


class Detail(Widget):
    """To add a tab, write its pane and add it to `tabs`, and to `offered` or to `has_content`."""

    def __init__(self) -> None:
        super().__init__(id="detail")
        self.call, self.conversations, self.terminal = CallPane(), ConversationsPane(), TerminalPane()
        self.tabs: dict[str, Pane] = {
            "Call": self.call,
            "Timeline": Timeline(),
            "Answer": AnswerPane(),
            "Console": ConsolePane(),
            "Stats": StatisticsPane(),
            "Chat": ChatPane(),
            "Terminal": self.terminal,
            "Context": ContextPane(),
            "Conversations": self.conversations,
        }
        self.tab = "Call"
        self.offered = ["Call", "Timeline", "Answer", "Console", "Stats"]
        """The other tabs join these once they have something to show."""
        self.follows_run = True
        """Until a person chooses what to look at, the most useful tab opens by itself."""
        self._focus = Focus.VIEWER
        self._console_seen = 0
        self._title = ""

    @property
    def pane(self) -> Pane:
        return self.tabs[self.tab]

    @property
    def text_pane(self) -> TextPane:
        """The open tab if it shows text, and otherwise the Call tab."""
        return self.pane if isinstance(self.pane, TextPane) else self.call

    def compose(self) -> ComposeResult:
        yield from self.tabs.values()

    def choose_tab(self, frame: Frame) -> str:
        """Open the tab that gets the keyboard, or else the most useful one while no tab has been chosen."""
        has_content = {
            "Chat": bool(frame.chat),
            "Terminal": frame.draws or frame.focus is Focus.PROGRAM,
            "Context": frame.run.requests > 0,
            "Conversations": len(frame.run.conversations) > 1,
        }
        self.offered = [name for name in self.tabs if name in self.offered or has_content[name]]
        entered, self._focus = frame.focus is not self._focus, frame.focus
        if frame.focus is Focus.PROGRAM:
            self.tab = "Terminal"
        elif frame.focus is Focus.CHAT and entered:
            self.tab = "Chat"
        elif self.follows_run:
            self.tab = self._most_useful(frame)
        return self.tab

    def show(self, frame: Frame) -> None:
        if self.tab in ("Console", "Chat", "Terminal"):  # Each of these shows what the program printed.
            self._console_seen = frame.run.console.total
        title = self._tab_bar(unseen_output=frame.run.console.total > self._console_seen)
        if title != self._title:
            self._title, self.border_title = title, Content.from_markup(title)
            for pane in self.tabs.values():
                pane.display = pane is self.pane
        self.set_class(frame.focus is Focus.PROGRAM, "-has-keys")
        self.set_class(frame.wants_keys and self.tab == "Terminal", "-asking")
        self.pane.show(frame.narrow() if self.tab in ("Timeline", "Answer") else frame)

    def _most_useful(self, frame: Frame) -> str:
        run = frame.run
        if run.error:
            return "Console"
        if frame.draws or (self.tab == "Terminal" and not run.over and not run.running):
            return "Terminal"
        if frame.chat:
            return "Chat"
        if run.console and not run.calls:
            return "Console"
        return "Answer" if run.over and run.answer else "Call"

    def _tab_bar(self, unseen_output: bool) -> str:
        """Where the names do not all fit, those before the open tab are dropped."""
        names = list(self.offered)
        room = self.app.size.width - _CORNERS
        while names[0] != self.tab and len(_SEPARATOR.join(names[: names.index(self.tab) + 2])) >= room:
            del names[0]
        return f"[$faint]{_SEPARATOR}[/]".join(
            f"[@click=app.tab('{name}')][{'bold underline $primary' if name == self.tab else 'not bold $muted'}]"
            f"{name}{'*' if unseen_output and name == 'Console' else ''}[/][/]"
            for name in names
        )
