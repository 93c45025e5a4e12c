"""A finished file, opened at its end or played, paused and wound both ways."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from toolwatch.core.fold.fold import fold_checked
from toolwatch.core.model.run import Run
from toolwatch.core.source import Playable
from toolwatch.masking import masker
from toolwatch.protocol.checking import checked
from toolwatch.protocol.events import Sink, StreamEvent, notice
from toolwatch.sources.formats.stream import Stream, StreamPosition

_BATCH = 4_000
_MARKS = 16
_UNTIMED_STEP_S = 0.4  # The pace at which a file without times plays. It is never shown as a time.


class _Playhead(NamedTuple):
    run: Run
    folded: int
    moment: float
    """Seconds of playing from the start to the last event folded."""
    origin: float | None
    upcoming: StreamEvent | None


class _ReaderState(NamedTuple):
    """Where the reading had got to."""

    stream: StreamPosition
    masker: masker.Place
    masked: tuple[StreamEvent, ...]


class Playback(Playable):
    """Holds no events. To go back it returns to one of a few marks, a `Run` and a place in the file, and reads on."""

    def __init__(
        self,
        stream: Stream,
        record: Sink,
        speed: float | None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`record` gets each event once, when it is first reached."""
        super().__init__()
        self._masker = masker.Masker(os.environ)
        self.playing, self.speed = speed is not None, speed or 1.0
        self.final: Run | None = None
        """The run at the end of the file, once that has been reached."""
        self._masked: deque[StreamEvent] = deque()
        """The masker may give several events for one. These have yet to be taken."""
        self._stream, self._events = stream, self._read(stream)
        self._record, self._clock = record, clock
        self.run = Run(title=stream.title)
        self._at = _Playhead(self.run, 0, 0.0, None, next(self._events))
        self._marks: list[tuple[_Playhead, _ReaderState]] = [(self._at, self._place())]
        self._mark_every = _BATCH
        self._furthest = 0
        self._wanted_moment = 0.0 if self.playing else math.inf
        self._wanted_count = math.inf
        self._ticked: float | None = None
        self._warnings: list[StreamEvent] = []

    @property
    def finished(self) -> bool:
        return self._at.upcoming is None

    @property
    def loading(self) -> float | None:
        return self._stream.fraction_read() if self.behind else None

    def begin(self) -> None:
        """A file needs no start."""

    def wait(self, seconds: float) -> None:
        if not self.behind:
            time.sleep(seconds)

    def warn(self, text: str) -> None:
        self._warnings.append(notice(text))

    def now(self) -> float | None:
        if self.run.started is None or self._at.origin is None or self.finished:
            return self.run.latest
        return self._at.origin + self._playhead()

    def advance(self) -> list[StreamEvent]:
        tick = self._clock()
        if self.playing and self._ticked is not None and not self.behind:
            self._wanted_moment += (tick - self._ticked) * self.speed
        self._ticked = tick
        batch = self._read_on()
        self.behind = len(batch) == _BATCH
        warnings, self._warnings = self._warnings, []
        if batch or warnings:
            self.run = fold_checked(self.run, batch + warnings)
            self._at = self._at._replace(run=self.run)
            self._mark()
        if self.finished:
            self.playing, self.final = False, self.run
        return batch + warnings

    def toggle(self) -> None:
        playing = not self.playing
        self._go(0.0 if self.finished else self._playhead(), math.inf)
        self.playing = playing

    def step(self, events: int) -> None:
        self.playing = False
        start = self._at.folded if self._wanted_count == math.inf or not self.behind else self._wanted_count
        self._go(math.inf, max(start + events, 0))

    def seek(self, seconds: float) -> None:
        start = self._wanted_moment if self.behind and self._wanted_moment < math.inf else self._playhead()
        self._go(max(start + seconds, 0.0), math.inf)

    def _read(self, stream: Stream) -> Iterator[StreamEvent]:
        events = filter(None, map(checked, stream))
        while True:
            while self._masked:
                yield self._masked.popleft()
            if (event := next(events, None)) is None:
                return
            self._masked += [event] if stream.masked else self._masker.mask(event)

    def _place(self) -> _ReaderState:
        return _ReaderState(self._stream.place(), self._masker.place(), tuple(self._masked))

    def _reached_end(self) -> bool:
        return self.final is not None

    def _playhead(self) -> float:
        between_events = not (self.behind or self.finished) and self._wanted_moment < math.inf
        return self._wanted_moment if between_events else self._at.moment

    def _go(self, moment: float, count: float) -> None:
        self._wanted_moment, self._wanted_count = moment, count
        if moment < self._at.moment or count < self._at.folded:
            self._at, place = next(m for m in reversed(self._marks) if m[0].moment <= moment and m[0].folded <= count)
            self._stream.go_to(place.stream)
            self._masker.go_to(place.masker)
            self._masked = deque(place.masked)
            self._events, self.run = self._read(self._stream), self._at.run

    def _read_on(self) -> list[StreamEvent]:
        run, count, moment, origin, event = self._at
        batch: list[StreamEvent] = []
        while event is not None and len(batch) < _BATCH and count < self._wanted_count:
            stamp = event.timestamp
            if origin is None and stamp is not None:
                origin = stamp - moment
            if origin is None:
                due = count * _UNTIMED_STEP_S
            else:
                due = moment if stamp is None else max(moment, stamp - origin)
            if due > self._wanted_moment:
                break
            batch.append(event)
            count, moment = count + 1, due
            if count > self._furthest:
                self._furthest = count
                self._record(event)
            event = next(self._events, None)
        self._at = _Playhead(run, count, moment, origin, event)
        return batch

    def _mark(self) -> None:
        if self._at.folded >= self._marks[-1][0].folded + self._mark_every:
            self._marks.append((self._at, self._place()))
        if len(self._marks) > _MARKS:
            self._marks, self._mark_every = self._marks[::2], 2 * self._mark_every
