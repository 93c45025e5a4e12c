"""The bounded queue between the threads that emit and the view's thread, which reads it in `live_source.py`."""

import threading
from collections import deque
from collections.abc import Callable
from time import monotonic

from toolwatch.core.feed.output_tails import OutputTails
from toolwatch.protocol.events import StreamEvent, call_of

LIMIT = 1024
_LIMIT_WHILE_LOADING = 50 * LIMIT
_CHARS_PER_EVENT = 256
PAUSE_S = 0.05
STALLED_AFTER_S = 0.5


class Bridge:
    """Full, it pauses each emit for up to `PAUSE_S`, until the reader has been away for `STALLED_AFTER_S`.

    From then on nobody waits. Only the last output of each call is kept, with its last fraction and a count of the
    rest; every other event passes the limit. Until the reader's first visit, while the app loads, it holds more.
    """

    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self._clock = clock
        self._limit = _LIMIT_WHILE_LOADING
        self._queue: deque[StreamEvent] = deque()
        self._load = 0
        self.was_busy = False
        """The last batch taken was large, so more is likely to be waiting."""
        self._changed = threading.Condition()
        self._full_since: float | None = None
        self._stalled = False
        self._tails = OutputTails()

    def pause_if_full(self) -> None:
        """Call it before `add`, holding no lock."""
        if self._load < self._limit or self._stalled:
            return
        with self._changed:
            if self._load < self._limit:
                return
            if self._full_since is None:
                self._full_since = self._clock()
                self._changed.notify_all()
            self._stalled = self._clock() - self._full_since >= STALLED_AFTER_S
            if not self._stalled:
                self._changed.wait(PAUSE_S)

    def add(self, event: StreamEvent) -> None:
        if not self._stalled:
            self._queue.append(event)
            self._load += _weight(event)
            return
        with self._changed:
            self._queue.extend(self._tails.add(event) if self._stalled else [event])

    def take(self) -> list[StreamEvent]:
        """Everything that waits, in the order that each call emitted it."""
        with self._changed:
            self._queue.extend(self._tails.release_all())
            self._full_since, self._stalled, self._limit = None, False, LIMIT
            self.was_busy, self._load = self._load >= LIMIT // 2, 0
            batch = [self._queue.popleft() for _ in range(len(self._queue))]
            self._changed.notify_all()
        return batch

    def wait(self, seconds: float) -> None:
        """For the reader: block for `seconds`, or until the queue is full or `wake` is called."""
        with self._changed:
            if self._load < LIMIT:
                self._changed.wait(seconds)

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()


def _weight(event: StreamEvent) -> int:
    """A long text counts as many events, since it takes as long to fold and as much memory."""
    result = call_of(event).get("result")
    text = event.content or event.error or (result if isinstance(result, str) else "")
    return 1 + len(text) // _CHARS_PER_EVENT
