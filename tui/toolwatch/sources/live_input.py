"""What a source of live events must offer, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from time import perf_counter
from typing import Protocol

from toolwatch.core.model.run import Run
from toolwatch.core.source import ProgramTerminal
from toolwatch.gate.policy import FinishedExchange
from toolwatch.protocol.controls import Control
from toolwatch.protocol.events import StreamEvent


class Intake(Protocol):
    """Where a source hands its events in, from any thread."""

    def put(self, event: StreamEvent) -> None: ...

    def warn(self, text: str) -> None:
        """Show a notice that is about this viewer and not the run, so it is not recorded."""

    def keep_exchange(self, exchange: FinishedExchange) -> None:
        """Store what a replay needs of it."""

    def learn_secret(self, secret: str) -> None: ...

    def learn_environment(self, variables: dict[str, str]) -> None: ...

    def learn_command(self, words: Sequence[str]) -> None: ...

    def cover_secrets(self, screen: str, known_only: bool = False) -> str:
        """Plain text of the same length, with a `*` for each character of a secret, or only of those already known."""

    def end(self, event: StreamEvent | None) -> None:
        """Close the run with `event`, unless the source has sent its own last one. Only the first call counts."""


class LiveInput(ABC):
    owns_program = False
    takes_answers = False
    terminal: ProgramTerminal | None = None

    @abstractmethod
    def start(self, intake: Intake) -> None:
        """Start handing in events, in the background."""

    def expect_stop(self, signal: int) -> None:  # noqa: B027
        """`stop` is about to be called. Ctrl-C may end a program before then, and that is no end of its own."""

    @abstractmethod
    def stop(self, signal: int) -> None:
        """Stop the source, giving it a moment at most. It is called in a thread of its own."""

    def now(self, run: Run) -> float | None:
        """The time on the clock of a run that is not over."""
        return perf_counter()

    def control(self, message: Control) -> None:  # noqa: B027
        """Act on a message from a view. It never blocks."""
