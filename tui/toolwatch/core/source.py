"""What a view watches: a live program, a stream that is still being written, or a file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from signal import SIGINT
from typing import Protocol

from toolwatch.core.model.run import Run
from toolwatch.protocol.controls import Control
from toolwatch.protocol.events import StreamEvent


class ProgramTerminal(Protocol):
    """The pseudo-terminal of a watched command, for a program that reads the keys or draws a screen itself."""

    @property
    def wants_keys(self) -> bool:
        """Whether the program has switched line editing or echo off, as prompt_toolkit, ssh and sudo do."""

    @property
    def has_own_screen(self) -> bool:
        """Whether the program is on the alternate screen, whose frames are in no event."""

    def cover_secrets(self, screen: str, known_only: bool) -> str:
        """The same text, with `*` for each character of a secret, or only of one whose value is known."""

    def take_output(self) -> bytes:
        """What the program has drawn since the last call, control codes and all. Only the latest 64 kB are kept."""

    def send_keys(self, keys: bytes) -> None: ...

    def resize(self, columns: int, rows: int) -> None: ...


class Source(ABC):
    """A view calls `begin` once it can draw, then `advance` until `finished` or `dismissed_by`."""

    terminal: ProgramTerminal | None = None

    owns_program = False
    """The viewer has started the program that it watches, so quitting stops that program."""

    def __init__(self) -> None:
        self.run = Run()
        self.behind = False
        """More events are waiting: advance again at once."""
        self.takes_answers = False
        """The run's questions are the view's to ask."""
        self.dismissed_by: int | None = None
        """The signal that ends the watching; quitting by key counts as SIGINT."""
        self.stopped_early = False
        self.on_dismissal: Callable[[int], None] = lambda signal: None

    @abstractmethod
    def begin(self) -> None:
        """Start the source. A second call does nothing."""

    @abstractmethod
    def advance(self) -> Sequence[StreamEvent]:
        """Fold the next batch into `run`, and return it. Never blocks."""

    @abstractmethod
    def wait(self, seconds: float) -> None:
        """Block for at most `seconds`, and less if a batch is ready."""

    @abstractmethod
    def now(self) -> float | None:
        """The time on the run's clock, if it has one."""

    @property
    def finished(self) -> bool:
        return self.run.over

    def control(self, message: Control) -> None:  # noqa: B027
        """Send a message back towards the program. Only a source that `owns_program` acts on it."""

    def warn(self, text: str) -> None:  # noqa: B027
        """Show a notice that is about this viewer and not the run, so it is not recorded."""

    def dismiss(self, signal: int = SIGINT) -> None:
        """Stop watching, and stop a program that is still running. Returns at once."""
        if self.dismissed_by:
            return
        self.dismissed_by, self.stopped_early = signal, not self._reached_end()
        self.on_dismissal(signal)

    @abstractmethod
    def _reached_end(self) -> bool:
        """Whether the last event has arrived, even if the view has not yet caught up."""


class Playable(Source):
    """A source that can be paused and wound both ways."""

    playing = False
    speed = 1.0

    @property
    @abstractmethod
    def loading(self) -> float | None:
        """How much of the file has been read, while the wanted moment is still being sought."""

    def change_speed(self, factor: float) -> None:
        self.speed = min(max(self.speed * factor, 1 / 16), 4096)

    @abstractmethod
    def toggle(self) -> None:
        """Pause or play; at the end, play again from the start."""

    @abstractmethod
    def step(self, events: int) -> None:
        """Pause, so many events on or back."""

    @abstractmethod
    def seek(self, seconds: float) -> None:
        """Jump so many seconds on or back."""
