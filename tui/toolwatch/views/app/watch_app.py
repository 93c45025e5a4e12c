"""What the full and the inline app share: passing each frame and each key to their parts.

A frame is drawn in three steps. Each part adds its state to the `Frame`, each part adjusts its widgets to the finished
`Frame`, and each pane draws it.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import ClassVar, Protocol

from textual import actions, events
from textual.app import App
from textual.theme import Theme

from toolwatch.core.analysis.notes import Notes
from toolwatch.core.feed.config import StreamingConfig
from toolwatch.core.source import Playable, Source
from toolwatch.views.app.drawing.theme import DARK, LIGHT, Palette
from toolwatch.views.app.frame import Frame, PlaybackStatus
from toolwatch.views.app.frame_loop import FrameLoop
from toolwatch.views.app.keys.key import HelpSection, Key, action_for
from toolwatch.views.app.keys.keyboard import KeyboardFocus


class Shows(Protocol):
    def show(self, frame: Frame) -> None: ...


class AppPart:
    """One job of the app, with the keys and the state for that job. A part overrides only the methods that it needs."""

    KEYS: ClassVar[Sequence[Key]] = ()
    """Each names an `action_` method of this part."""
    HELP_SECTION: ClassVar[HelpSection] = HelpSection.VIEWER

    def __init__(self, app: "WatchApp") -> None:
        self.app = app

    def before_frame(self) -> None:
        """React to the run, before the next frame is made."""

    def add_to(self, frame: Frame) -> Frame:
        """Add this part's state to the frame, which already has that of the parts listed before it."""
        return frame

    def show(self, frame: Frame) -> None:
        """Adjust widgets to the finished frame, before the panes draw it."""

    async def take_typing(self, event: events.Key | events.Paste) -> None:
        """Handle a paste, or a key that no part has declared."""

    def changes_without_events(self) -> bool:
        """Whether something on screen needs the full frame rate even while the run stands still."""
        return False


class WatchApp(App[None], inherit_bindings=False):
    """A subclass fills `parts` and `panes` in `compose`.

    Keys are handled one at a time, so each key finds the screen as the one before left it.
    """

    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None

    def __init__(self, source: Source, config: StreamingConfig, exit_when_done: bool, theme: Theme = DARK) -> None:
        super().__init__(ansi_color=theme.ansi)
        self.source, self.config, self._exit_when_done = source, config, exit_when_done
        self.keyboard = KeyboardFocus(source)
        self.parts: Sequence[AppPart] = ()
        self.panes: Sequence[Shows] = ()
        self.shown: Frame | None = None
        """The frame that is on screen. Keys are resolved against this frame, so they do what its hints say."""
        self.flash = ""
        """A message in the line of hints, which the next key clears."""
        self.before_begin: Callable[[], None] = lambda: None
        self._frame_loop = FrameLoop(source, self.draw, self._changes_without_events)
        self._palette = cache(lambda name: Palette(self.available_themes[name]))
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = theme.name

    @property
    def declared_keys(self) -> list[Key]:
        return [key for part in self.parts for key in part.KEYS]

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"muted": "ansi_default", "faint": "ansi_bright_black"}

    def on_mount(self) -> None:
        self.draw()

    def on_ready(self) -> None:
        self.run_worker(self._follow_source())

    def on_resize(self) -> None:
        self.call_after_refresh(self.draw)

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
            return
        self._frame_loop.hold_events_for_key()
        self.keyboard.note_key()
        name = None
        if isinstance(event, events.Key):
            typed = event.character if event.is_printable and event.key != "space" else None
            name = typed if typed and not event.key.startswith(("alt+", "ctrl+")) else event.key
        if not (name and await self.action_press(name)):
            for part in self.parts:
                await part.take_typing(event)

    async def action_press(self, name: str) -> bool:
        """Run the action that the key of that name has now. Returns False if it has none."""
        self.flash = ""
        for part in self.parts:
            if self.shown and (action := action_for(part.KEYS, name, self.shown)):
                _, method, arguments = actions.parse(action)
                getattr(part, f"action_{method}")(*arguments)
                self.draw()
                return True
        return False

    def frame(self) -> Frame:
        source = self.source
        run, now = source.run, source.now()
        frame = Frame(run, now, Notes(run, now), self.config, self._palette(self.theme), flash=self.flash)
        if isinstance(source, Playable):
            frame = frame._replace(
                playback=PlaybackStatus(source.playing, source.speed, source.loading, source.finished)
            )
        for part in self.parts:
            frame = part.add_to(frame)
        return frame

    def draw(self) -> None:
        if not self.is_running:  # Textual may remove the widgets before it stops the frame loop and the timers.
            return
        for part in self.parts:
            part.before_frame()
        frame = self.shown = self.frame()
        for part in self.parts:
            part.show(frame)
        for pane in self.panes:
            pane.show(frame)

    def _changes_without_events(self) -> bool:
        return any(part.changes_without_events() for part in self.parts)

    async def _follow_source(self) -> None:
        self.before_begin()
        await self._frame_loop.run(self._exit_when_done)
        self.exit()
