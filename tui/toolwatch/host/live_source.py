"""A run that is happening now: its events cross the bridge, and the view's thread folds them."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from signal import SIGINT

from toolwatch.core.fold.fold import fold_checked
from toolwatch.core.source import Source
from toolwatch.host.bridge import LIMIT, Bridge
from toolwatch.host.intake import EventIntake, Outlet
from toolwatch.host.silences import MOST_AT_ONCE, Silences
from toolwatch.protocol.controls import Control, StackRequest
from toolwatch.protocol.events import StreamEvent, cut_short
from toolwatch.sources.live_input import LiveInput

_LARGEST_BATCH = 4 * LIMIT
_LAST_STACKS_S = 0.1


class LiveSource(Source):
    def __init__(self, live_input: LiveInput, outlets: Sequence[Outlet]) -> None:
        super().__init__()
        self.terminal, self.owns_program = live_input.terminal, live_input.owns_program
        self.takes_answers = live_input.takes_answers
        self._input = live_input
        self._bridge = Bridge()
        self.intake = EventIntake(self._bridge, outlets)
        self._backlog: deque[StreamEvent] = deque()
        self._silences = Silences()
        self._begun = self._folded_all = False

    @property
    def finished(self) -> bool:
        """A followed file may hold another run after one that is over."""
        return self._folded_all

    def begin(self) -> None:
        if not self._begun and not self.dismissed_by:
            self._begun = True
            self._input.start(self.intake)

    def advance(self) -> list[StreamEvent]:
        ended = self.intake.ended.is_set()
        batch = self._bridge.take()
        if self._backlog or len(batch) > _LARGEST_BATCH:  # What a stall left is folded in slices, between frames.
            self._backlog.extend(batch)
            batch = [self._backlog.popleft() for _ in range(min(len(self._backlog), _LARGEST_BATCH))]
        self.behind = self._bridge.was_busy or bool(self._backlog)
        if batch:
            self.run = fold_checked(self.run, batch)
        self._folded_all = ended and not self._backlog
        if self.owns_program and not self.behind:
            for call_id in self._silences.needing_a_stack(self.run, self.now()):
                self.control(StackRequest(call_id))
        return batch

    def wait(self, seconds: float) -> None:
        if not self._backlog and not self.intake.ended.is_set():
            self._bridge.wait(seconds)

    def now(self) -> float | None:
        return self.run.latest if self.run.over else self._input.now(self.run)

    def control(self, message: Control) -> None:
        self._input.control(message)

    def warn(self, text: str) -> None:
        self.intake.warn(text)

    def _reached_end(self) -> bool:
        return self.run.over or self.intake.ended.is_set()

    def dismiss(self, signal: int = SIGINT) -> None:
        if not self.dismissed_by:
            # This goes first: the terminal may have signalled the program too, so its calls may already be failing.
            if not self._reached_end():
                self._input.expect_stop(signal)
            super().dismiss(signal)
            threading.Thread(target=self._stop, args=(signal,), name="toolwatch-stop", daemon=True).start()

    def _stop(self, signal: int) -> None:
        if self._begun and not self.intake.ended.is_set():
            if self.owns_program and self.run.running:  # So that the summary can say where each call was.
                for call_id in list(self.run.running)[-MOST_AT_ONCE:]:
                    self.control(StackRequest(call_id))
                time.sleep(_LAST_STACKS_S)
            self._input.stop(signal)
        self.intake.end(cut_short())
