"""The frame loop: fold the source's events, and draw them at a pace that leaves time for keys."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cache
from time import monotonic
from typing import Protocol

from textual import events
from textual.app import App
from textual.theme import Theme

from toolwatch.core.analysis.notes import Notes
from toolwatch.core.feed.config import StreamingConfig
from toolwatch.core.source import Playable, Source
from toolwatch.views.app.drawing.theme import DARK, LIGHT, Palette
from toolwatch.views.app.frame import Frame, Playback

_FRAME_S = 1 / 15
_BUSY_FRAME_S = 1 / 8
_QUIET_FRAME_S = 1 / 4
_CATCHING_UP_S = 0.001
_KEY_FIRST_S = 0.04
_MORE_KEYS_LIKELY_S = 1.0


class Shows(Protocol):
    def show(self, frame: Frame) -> None: ...


class DrawingApp(App[None]):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None

    def __init__(self, source: Source, config: StreamingConfig, exit_when_done: bool, theme: Theme = DARK) -> None:
        super().__init__(ansi_color=theme.ansi)
        self.source, self.config, self._exit_when_done = source, config, exit_when_done
        self.panes: Sequence[Shows] = ()
        self.before_begin: Callable[[], None] = lambda: None
        self._fold_again_at = 0.0
        self._palette = cache(lambda name: Palette(self.available_themes[name]))
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = theme.name

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"muted": "ansi_default", "faint": "ansi_bright_black"}

    def on_mount(self) -> None:
        self.draw()

    def on_ready(self) -> None:
        self.run_worker(self._keep_up())

    def on_resize(self) -> None:
        self.call_after_refresh(self.draw)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            self.hold_events_for_key()
        await super().on_event(event)

    def hold_events_for_key(self) -> None:
        """Fold nothing for a moment, so that what a key did is painted first."""
        self._fold_again_at = monotonic() + _KEY_FIRST_S

    def frame(self) -> Frame:
        source = self.source
        run, now = source.run, source.now()
        frame = Frame(run, now, Notes(run, now), self.config, self._palette(self.theme))
        if isinstance(source, Playable):
            return frame._replace(playback=Playback(source.playing, source.speed, source.loading, source.finished))
        return frame

    def draw(self) -> None:
        if self.is_running:  # Textual may remove the widgets before it stops the frame loop and the timers.
            self.show(self.frame())

    def show(self, frame: Frame) -> None:
        for pane in self.panes:
            pane.show(frame)

    def changes_without_events(self) -> bool:
        """Whether something on screen needs the full frame rate even while the run stands still."""
        return False

    async def _keep_up(self) -> None:
        """Fold a batch, and draw if a frame is due.

        Under a flood this folds many batches a frame, since each one makes room for a paused tool. Frames are fewer
        then, and while keys are being pressed, so that a key seldom waits for one. While no event comes, only clocks
        and pulses move, so they are fewer still. After the run there are none.
        """
        source, drawn, drawn_at = self.source, self.source.run, 0.0
        pause = _CATCHING_UP_S
        self.before_begin()
        source.begin()
        while not source.dismissed_by:
            source.advance()
            waited = monotonic() - drawn_at
            busy = source.behind or monotonic() - self._fold_again_at < _MORE_KEYS_LIKELY_S
            due = waited >= (_BUSY_FRAME_S if busy else _FRAME_S)
            changed = source.run is not drawn or self.changes_without_events()
            if (due and changed) or (waited >= _QUIET_FRAME_S and not source.finished):
                drawn = source.run
                self.draw()
                drawn_at = monotonic()
            if source.finished and self._exit_when_done:
                break
            resting = source.finished and not changed
            pause = _CATCHING_UP_S if source.behind else min(2 * pause, _QUIET_FRAME_S if resting else _FRAME_S)
            await asyncio.sleep(pause)
            if (left := self._fold_again_at - monotonic()) > 0:
                await asyncio.sleep(left)
        self.exit()
