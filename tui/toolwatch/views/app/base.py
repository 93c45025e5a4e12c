"""What the full and the inline app share: the frame loop, questions and quitting."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING, ClassVar, Protocol

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.theme import Theme

from toolwatch.core.config import StreamingConfig
from toolwatch.core.notes import Notes
from toolwatch.core.run import Question
from toolwatch.core.source import Playable, Source
from toolwatch.probe.questions import YES
from toolwatch.views import words
from toolwatch.views.app.frame import Frame, Playback
from toolwatch.views.app.lead_in import LeadIns
from toolwatch.views.app.theme import DARK, LIGHT, Palette

if TYPE_CHECKING:
    from toolwatch.views.app.prompts import Prompt

_FRAME_S = 1 / 15
_FLOODED_FRAME_S = 1 / 8
_QUIET_FRAME_S = 1 / 4
_CATCHING_UP_S = 0.001
_KEYS_STILL_S = 0.75
_KEY_FIRST_S = 0.02


class Shows(Protocol):
    def show(self, frame: Frame) -> None: ...


class WatchApp(App[None]):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,ctrl+q", "ask_to_quit", priority=True),
        Binding("ctrl+c", "leave", priority=True),
    ]

    def __init__(self, source: Source, config: StreamingConfig, exit_when_done: bool, theme: Theme = DARK) -> None:
        super().__init__(ansi_color=theme.ansi)
        self.source, self.config, self._exit_when_done = source, config, exit_when_done
        self.panes: Sequence[Shows] = ()
        self.before_begin: Callable[[], None] = lambda: None
        self.prompt: Prompt | None = None
        self._answered: set[str] = set()
        self._lead_ins = LeadIns()
        self._last_key: float | None = None
        self._key_due = 0.0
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

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            self._last_key, self._key_due = self.source.now(), monotonic() + _KEY_FIRST_S
        await super().on_event(event)

    def is_typing(self, question: Question) -> bool:
        """A question waits while a key may be on its way that was meant for something else: `y` also copies."""
        now, last = self.source.now(), self._last_key
        return question.kind == "confirm" and now is not None and last is not None and now - last < _KEYS_STILL_S

    def frame(self) -> Frame:
        source = self.source
        run, now = source.run, source.now()
        frame = Frame(run, now, Notes(run, now), self.config, self._palette(self.theme))
        if isinstance(source, Playable):
            return frame._replace(playback=Playback(source.playing, source.speed, source.loading, source.finished))
        return frame

    def draw(self) -> None:
        frame = self.frame()
        for pane in self.panes:
            pane.show(frame)

    async def _keep_up(self) -> None:
        """Fold a batch, and draw if a frame is due.

        Under a flood it folds many batches a frame, since each makes room for a paused tool, but stands back while
        a key is being answered. While nothing is heard, only clocks and pulses move; after the run, nothing does.
        """
        source, drawn, drawn_at = self.source, self.source.run, 0.0
        pause = _CATCHING_UP_S
        self.before_begin()
        source.begin()
        while not source.dismissed_by:
            source.advance()
            waited = monotonic() - drawn_at
            due = waited >= (_FLOODED_FRAME_S if source.behind else _FRAME_S)
            if (due and source.run is not drawn) or (waited >= _QUIET_FRAME_S and not source.finished):
                drawn, drawn_at = source.run, monotonic()
                self.draw()
                await self._ask_open_question()
            if source.finished and self._exit_when_done:
                break
            resting = source.finished and source.run is drawn
            pause = _CATCHING_UP_S if source.behind else min(2 * pause, _QUIET_FRAME_S if resting else _FRAME_S)
            await asyncio.sleep(pause)
            if (left := self._key_due - monotonic()) > 0:
                await asyncio.sleep(left)
        self.exit()

    async def action_ask_to_quit(self) -> None:
        """Asks only where quitting would stop running calls, and a second `q` is a yes."""
        running = len(self.source.run.running) if self.source.stops_with_us else 0
        if not running or (self.prompt and self.prompt.key is None):
            self.action_leave()
        else:
            await self._open_prompt(
                None, "Quit?", f"Quitting stops {words.counted(running, 'running call')}.", "confirm"
            )

    def action_leave(self) -> None:
        self.source.dismiss()
        self.exit()

    async def on_prompt_answered(self, event: "Prompt.Answered") -> None:
        key = event.prompt.key
        if key is None and event.answer == YES:
            self.action_leave()
        elif key is not None and key not in self._answered:
            self._answered.add(key)
            self.source.answer(key, event.answer)
        if event.prompt is self.prompt:
            await self._close_prompt()
            await self._ask_open_question()

    async def _ask_open_question(self) -> None:
        run = self.source.run
        if self.prompt and self.prompt.key is not None and self.prompt.key not in run.questions:
            await self._close_prompt()
        question = next((it for it in run.questions.values() if it.id not in self._answered), None)
        if question and self.source.takes_answers and not self.prompt and not self.is_typing(question):
            call = run.calls.get(question.call or "")
            title = "Allow this?" if question.kind == "confirm" else f"{call.name if call else 'The script'} asks"
            lead_in = "" if question.kind == "confirm" else self._lead_ins.before(question, run)
            text = question.text.strip() or "Type a line of input."
            await self._open_prompt(question.id, title, text, question.kind, lead_in)

    async def _open_prompt(self, key: str | None, title: str, text: str, kind: str, lead_in: str = "") -> None:
        from toolwatch.views.app.prompts import Prompt  # Textual's input widgets are slow to import.

        before, self.prompt = self.prompt, Prompt(key, title, text, kind, lead_in)
        prompt = self.prompt
        if before:
            await before.remove()
        while len(self.screen_stack) > 1:
            await self.pop_screen()
        await self.screen.mount(prompt)
        self.screen.set_focus(prompt.field)
        self.call_after_refresh(self.draw)

    async def _close_prompt(self) -> None:
        prompt, self.prompt = self.prompt, None
        if prompt:
            await prompt.remove()
            self.draw()
