"""All that a pane may draw from."""

from collections.abc import Callable, Set
from enum import Enum, auto
from typing import NamedTuple

from toolwatch.core.analysis.notes import Notes
from toolwatch.core.feed.config import StreamingConfig
from toolwatch.core.model.call import Call
from toolwatch.core.model.run import Question, Run
from toolwatch.views.app.boxes.chat import ProgramChat
from toolwatch.views.app.drawing.theme import Palette


class Focus(Enum):
    """Who has the keyboard."""

    VIEWER = auto()
    HELP = auto()
    SEARCH = auto()
    CHAT = auto()
    """The input for the lines that the program reads."""
    APPROVAL = auto()
    """A yes/no question of the program's."""
    PASSWORD = auto()
    CONFIRMATION = auto()
    """A yes/no question of the viewer's own, such as "Quit?"."""
    PROGRAM = auto()
    """The program's terminal."""


class Confirmation(NamedTuple):
    """A question that the viewer asks before it does something that cannot be undone."""

    title: str
    text: str
    on_yes: Callable[[], None]
    on_no: Callable[[], None] = lambda: None


class PlaybackStatus(NamedTuple):
    playing: bool
    speed: float
    loading: float | None
    at_end: bool


class Frame(NamedTuple):
    run: Run
    now: float | None
    notes: Notes
    config: StreamingConfig
    palette: Palette
    playback: PlaybackStatus | None = None
    focus: Focus = Focus.VIEWER
    live: bool = False
    """The viewer started the program, and it is still running."""
    has_terminal: bool = False
    """The program has a terminal that can be given the keyboard."""
    wants_keys: bool = False
    """The program is reading that terminal key by key."""
    draws: bool = False
    """The program reads keys or has a screen of its own, so its terminal is worth a look."""
    chat: ProgramChat | None = None
    """None until the program has asked for a line."""
    question: Question | None = None
    """The yes/no question or the request for a password that is on screen."""
    confirmation: Confirmation | None = None
    paused: bool = False
    """As the keys last asked, which the run may not show yet."""
    gate_has_keys: bool = False
    """The gate has a question, and its keys answer it."""
    tab: str = ""
    selected: Call | None = None
    query: str = ""
    matches: Set[str] | None = None
    """The calls that the query finds, while there is one."""
    search_note: str = ""
    """What the search has not covered."""
    zoomed: bool = False
    hides_requests: bool = False
    flash: str = ""
    """A short message about what the last key did."""
    narrowed: Run | None = None
    """The one conversation that the screen is narrowed to."""

    def narrow(self) -> "Frame":
        """The frame for the panes that follow the narrowing."""
        return self._replace(run=self.narrowed) if self.narrowed else self
