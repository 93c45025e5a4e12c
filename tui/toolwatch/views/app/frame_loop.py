"""The frame loop: fold the source's events, and draw them at a pace that leaves time for keys."""

import asyncio
from collections.abc import Callable
from time import monotonic

from toolwatch.core.source import Source

_FRAME_S = 1 / 15
_BUSY_FRAME_S = 1 / 8
_QUIET_FRAME_S = 1 / 4
_CATCHING_UP_S = 0.001
_KEY_FIRST_S = 0.04
_MORE_KEYS_LIKELY_S = 1.0
_FLOOD_ROWS = 10  # With this many new rows in a frame, nobody can follow one.


class FrameLoop:
    def __init__(self, source: Source, draw: Callable[[], None], changes_without_events: Callable[[], bool]) -> None:
        self._source, self._draw, self._changes_without_events = source, draw, changes_without_events
        self._fold_again_at = 0.0

    def hold_events_for_key(self) -> None:
        """Pause folding for a moment, so that the key's effect is painted first."""
        self._fold_again_at = monotonic() + _KEY_FIRST_S

    async def run(self, exit_when_done: bool) -> None:
        """Fold a batch of events and draw if a frame is due, until the viewer is dismissed.

        In a flood, many batches are folded for each frame, because each batch makes room for a paused tool. The frame
        rate drops in a flood and during typing, so that a key seldom waits for a frame. It drops further while no
        events arrive, since only clocks and pulses move then. No frames are drawn after the run.
        """
        source, drawn, drawn_at = self._source, self._source.run, 0.0
        pause = _CATCHING_UP_S
        source.begin()
        while not source.dismissed_by:
            source.advance()
            waited = monotonic() - drawn_at
            is_flood = source.behind or source.run.calls_made - drawn.calls_made >= _FLOOD_ROWS
            busy = is_flood or monotonic() - self._fold_again_at < _MORE_KEYS_LIKELY_S
            due = waited >= (_BUSY_FRAME_S if busy else _FRAME_S)
            changed = source.run is not drawn or self._changes_without_events()
            if (due and changed) or (waited >= _QUIET_FRAME_S and not source.finished):
                drawn = source.run
                self._draw()
                drawn_at = monotonic()
            if source.finished and exit_when_done:
                break
            resting = source.finished and not changed
            pause = _CATCHING_UP_S if source.behind else min(2 * pause, _QUIET_FRAME_S if resting else _FRAME_S)
            await asyncio.sleep(pause)
            if (left := self._fold_again_at - monotonic()) > 0:
                await asyncio.sleep(left)
