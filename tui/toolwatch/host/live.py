"""A run that is happening now: events cross the bridge, and the view's thread folds them."""

import threading
from abc import abstractmethod
from collections import deque
from collections.abc import Callable
from time import perf_counter

from toolwatch.core.events import PROGRESS, StreamEvent, StreamEventType, cut_short, notice
from toolwatch.core.fold import fold
from toolwatch.core.source import Source
from toolwatch.host.bridge import LIMIT, Bridge
from toolwatch.store.recording import Recorder

_LARGEST_BATCH = 4 * LIMIT


class Live(Source):
    """A subclass starts its source, hands each event to `put`, and calls `end` once the source has no more."""

    def __init__(self, recorders: list[Recorder]) -> None:
        super().__init__()
        self.ended = threading.Event()
        self._bridge = Bridge(sheds=True)
        self._bridges = [*(recorder.bridge for recorder in recorders), self._bridge]
        self._backlog: deque[StreamEvent] = deque()
        self._in_order = threading.RLock()
        self._begun = self._ending = False
        self.put: Callable[[StreamEvent], None] = self._put_everywhere if recorders else self._bridge.put

    def begin(self) -> None:
        if not self._begun and not self.dismissed_by:
            self._begun = True
            self._start()

    def advance(self) -> list[StreamEvent]:
        batch = self._bridge.take()
        if self._backlog or len(batch) > _LARGEST_BATCH:  # What a stall left is folded in slices, between frames.
            self._backlog.extend(batch)
            batch = [self._backlog.popleft() for _ in range(min(len(self._backlog), _LARGEST_BATCH))]
        self.behind = len(batch) >= LIMIT // 2
        if batch:
            self.run = fold(self.run, batch)
        return batch

    def wait(self, seconds: float) -> None:
        if not self._backlog:
            self._bridge.wait(seconds)

    def now(self) -> float | None:
        return self.run.latest if self.run.over else perf_counter()

    def warn(self, text: str) -> None:
        """Show a notice that is about this viewer and not the run, so it is not recorded."""
        self._bridge.add(notice(text))

    def end(self, event: StreamEvent | None) -> None:
        """Close the run with `event`, unless the source has sent its own last one. Only the first call counts."""
        with self._in_order:
            if self._ending:
                return
            self._ending = True
        if event:
            self.put(event)
        self.ended.set()
        self._bridge.wake()

    def exit_event(self, exit_code: int) -> StreamEvent:
        code = 128 + self.dismissed_by if self.stopped_early and self.dismissed_by else exit_code
        return StreamEvent(StreamEventType.RUN_END, metadata={"exit_code": code})

    @abstractmethod
    def _start(self) -> None:
        """Start the source in the background."""

    @abstractmethod
    def _stop(self, signal: int) -> None:
        """Stop the source, giving it a moment at most, and `end`."""

    def _reached_end(self) -> bool:
        return self._ending

    def _stop_early(self, signal: int) -> None:
        threading.Thread(target=self._stop_and_end, args=(signal,), name="toolwatch-stop", daemon=True).start()

    def _stop_and_end(self, signal: int) -> None:
        if self._begun:
            self._stop(signal)
        self.end(cut_short())

    def _put_everywhere(self, event: StreamEvent) -> None:
        if event.type is PROGRESS:
            for bridge in self._bridges:
                bridge.put(event)
            return
        for bridge in self._bridges:
            bridge.pause_if_full()
        with self._in_order:  # The screen and the recording must agree on which call started first.
            for bridge in self._bridges:
                bridge.add(event)
