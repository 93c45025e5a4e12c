"""All that is decided or opened before a program starts, so that a bad option is refused before anything has run."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Self

from toolwatch.gate.settings import LIMITS, GateSettings
from toolwatch.host.config.options import Options
from toolwatch.host.leaving import EndingSignals
from toolwatch.sources.stdio.streams import ProgramStreams
from toolwatch.store.files import create_file
from toolwatch.usage_error import UsageError
from toolwatch.views.terminal import Terminal, stdout_is_piped

if TYPE_CHECKING:
    from toolwatch.host.config.settings import Settings
    from toolwatch.host.live_source import LiveSource
    from toolwatch.sources.files.playback import Playback
    from toolwatch.views.otlp import SpanExport

APP_UIS = ("full", "inline")
_PANEL_MARGINS = 4


class Setup(ExitStack):
    """Making one checks the options and touches nothing. Entering it takes the terminal and opens the recording."""

    source: "LiveSource | Playback"
    """What is watched, once there is something."""

    def __init__(self, options: Options) -> None:
        super().__init__()
        self.options = options
        # With no option for the feed there is nothing to refuse, so the program need not wait for its settings.
        given = options.progress_style, options.max_lines, options.max_line_chars, options.config, options.channel
        self.channel = self.settings.channel if any(it is not None for it in given) else None
        self.command: Sequence[str] = ()
        """The words that follow the options of `toolwatch run`."""
        self.record_fd: int | None = None
        self.before_forced_exit: list[Callable[[], object]] = []
        self.replay = None
        if options.replay is not None:
            from toolwatch.host.replaying import open_replay

            self.replay = open_replay(options)
        elif options.on_miss or options.live_from:
            raise UsageError(f"{'--on-miss' if options.on_miss else '--live-from'} needs --replay")
        self.spans: SpanExport | None = None
        if options.otlp is not None:
            from toolwatch.views import otlp

            self.spans = otlp.SpanExport(options.otlp)
        if self.channel and self.channel.telegram:
            from toolwatch.views.telegram.message import TelegramMessage

            self.telegram: TelegramMessage | None = TelegramMessage(
                self.channel.telegram,
                self.channel.streaming,
                lambda: self.source.run,
                lambda text: self.source.warn(text),
            )
        else:
            self.telegram = None

    @cached_property
    def settings(self) -> "Settings":
        from toolwatch.host.config.settings import settings_of

        return settings_of(self.options)

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            self.terminal = opened.enter_context(Terminal())
            self.ui = self._choose_ui()
            self.gate_settings = self._gate_settings()
            if (path := self.options.record) is not None:
                self.record_fd = create_file(os.fspath(path), self.options.force)
            self.signals = opened.enter_context(EndingSignals().caught())
            self.push(opened.pop_all())
        return self

    def program_streams(self) -> ProgramStreams:
        columns, rows = self.terminal.size()
        if self.ui == "full":  # What the program lays out must fit the panel that shows it.
            columns = max(columns - _PANEL_MARGINS, 1)
        return self.enter_context(ProgramStreams(self.ui, (columns, rows)))

    def clean_up_for_forced_exit(self) -> None:
        """The process is about to end without leaving this block."""
        self.terminal.restore_modes()
        for clean_up in self.before_forced_exit:
            clean_up()

    def _gate_settings(self) -> GateSettings:
        options, has_keys = self.options, self.ui in APP_UIS
        if not has_keys and (options.paused or options.on_miss == "ask"):
            option = "--paused" if options.paused else "--on-miss ask"
            raise UsageError(f"{option} needs a view with keys: the full or the inline one, on a terminal")
        limits = {name: limit for name in LIMITS if (limit := getattr(options, name)) is not None}
        on_miss = options.on_miss or "ask"
        return GateSettings(limits, options.paused, dict(options.price), self.replay, on_miss, can_ask=has_keys)

    def _choose_ui(self) -> str:
        """The app needs the terminal's keys, and the main thread with no event loop running in it."""
        ui = self.options.ui
        if ui is None:
            in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
            ui = "plain" if in_ci or os.environ.get("TERM") == "dumb" or stdout_is_piped() else "full"
        if ui not in APP_UIS:
            return ui
        asyncio = sys.modules.get("asyncio")
        in_a_loop = asyncio is not None and asyncio._get_running_loop() is not None
        can_draw = threading.current_thread() is threading.main_thread() and not in_a_loop
        if can_draw and self.terminal.take_keyboard():
            return ui
        if self.options.ui:
            why = "a terminal on standard error" if can_draw else "the main thread, outside an event loop"
            self.terminal.write_lines([f"toolwatch: the {ui} view needs {why}; showing the plain one."])
        return "plain"
