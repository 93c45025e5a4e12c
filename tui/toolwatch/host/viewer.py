"""One watch from start to end: the chosen view, and the summary that it leaves."""

import gc
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

from toolwatch import posix
from toolwatch.core.model.run import Run
from toolwatch.host.config.options import NO_UI
from toolwatch.host.destinations import LAST_MESSAGE_S, Destinations
from toolwatch.host.garbage_collection import without_garbage_collection
from toolwatch.host.leaving import FROM_KEYS, exit_at_deadline
from toolwatch.host.live_source import LiveSource
from toolwatch.host.setup import APP_UIS, Setup
from toolwatch.protocol.controls import Answer
from toolwatch.protocol.events import Sink
from toolwatch.sources.command.command import Command
from toolwatch.sources.files.playback import Playback
from toolwatch.sources.live_input import LiveInput
from toolwatch.sources.program import Program
from toolwatch.sources.worker.worker import Worker
from toolwatch.values.errors import describe
from toolwatch.views.reports.plain import PlainLog
from toolwatch.views.reports.summary import printed_lines, summary_lines

_LOG_EVERY_S = 0.05
_GATED_SWITCH_S = 0.0001  # By default, a verdict would wait 5 ms for the drawing thread after each system call.
_DEADLINE_S = 1.85
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # A run holds no cycles, and scanning a large one often is slow.


class Viewer:
    """With `owns_process`, it may end the process to keep the promise that quitting takes two seconds at most."""

    def __init__(self, setup: Setup, *, owns_process: bool) -> None:
        self._setup, self._owns_process = setup, owns_process
        self._terminal, self._config, self._ui = setup.terminal, setup.settings.terminal, setup.ui
        shared = {"stderr", "stdout"} if setup.terminal.shares_file_with_stdout() else {"stderr"}
        if owns_process:
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        self._log = PlainLog(self._config, shared)
        self._traceback_was_printed = self._summary_printed = False
        self._on_lost_app: Callable[[], None] = lambda: None

    def show_live(self, live_input: LiveInput) -> LiveSource:
        title = live_input.title if isinstance(live_input, Program) else None
        self._destinations = Destinations(self._setup, title)
        live = LiveSource(live_input, self._destinations.outlets)
        if self._setup.replay:
            self._setup.replay.connect(live.intake)
        with ExitStack() as hosting:
            if isinstance(live_input, Program):
                self._on_lost_app = live_input.lose_keys
                hosting.callback(live_input.close)
            if isinstance(live_input, Worker):
                hosting.enter_context(live_input.hosted(live.intake))
            if isinstance(live_input, Command):  # It is running already, and must not wait for the app to load.
                self._traceback_was_printed = True
                if self._setup.gate_settings.always_on:
                    sys.setswitchinterval(_GATED_SWITCH_S)
                live.begin()
            unlogged = self._show(live)
        self._finish(unlogged)
        return live

    def show_file(self, make_playback: Callable[[Sink], Playback]) -> Playback:
        self._destinations = Destinations(self._setup, None)
        playback = make_playback(self._destinations.add)
        self._finish(self._show(playback))
        return playback

    @property
    def recording_failed(self) -> bool:
        return self._destinations.failed

    def _show(self, source: LiveSource | Playback) -> Run | None:
        """Returns the run as it stood when the app ended, if there was one: the scrollback has none of it yet."""
        self._source = self._setup.source = source
        if self._owns_process:
            source.on_dismissal = self._arm_deadline
        self._destinations.start(source)
        self._setup.signals.pass_to(self._on_signal)
        unlogged = self._run_app() if self._ui in APP_UIS else None
        self._run_log(quiet=unlogged is not None and (source.finished or bool(source.dismissed_by)))
        return unlogged

    def _finish(self, unlogged: Run | None) -> None:
        source = self._source
        run = (source.final if isinstance(source, Playback) else None) or source.run
        self._destinations.close_files(run, hurried=source.stopped_early)
        self._log_warnings(quiet=unlogged is not None)
        if self._ui != "json":
            self._print_summary(run if isinstance(source, Playback) else source.run, unlogged)
        self._destinations.close_connections(hurried=source.stopped_early)
        self._log_warnings(quiet=False)

    def _on_signal(self, number: int) -> None:
        """With no view, Ctrl-C is the program's: it has reached it too, and it may want to go on."""
        if not (self._ui == NO_UI and number in FROM_KEYS and posix.is_in_foreground()):
            self._source.dismiss(number)

    def _arm_deadline(self, signal: int) -> None:
        seconds = _DEADLINE_S if self._source.stopped_early else _DEADLINE_S + 2 * LAST_MESSAGE_S
        exit_at_deadline(seconds, 128 + signal, self._setup.clean_up_for_forced_exit)

    def _run_app(self) -> Run:
        """If the app crashes, the run goes on in the plain log."""
        source, terminal = self._source, self._terminal
        try:
            with ExitStack() as starting:
                if self._owns_process:
                    starting.enter_context(without_garbage_collection())
                from toolwatch.views.app.launch import app_for, run_app

                app = app_for(source, self._config, self._ui == "inline", self._setup.options.exit_when_done)
                app.before_begin = starting.close
                if not source.dismissed_by:
                    run_app(app, terminal)
            terminal.restore_modes()  # After SIGSTOP and SIGCONT, Textual takes its own modes for the shell's.
        except Exception as error:
            terminal.restore_modes()
            terminal.write_lines([f"toolwatch: the viewer crashed ({describe(error)}). The run goes on."])
            self._on_lost_app()
        return source.run

    def _run_log(self, quiet: bool) -> None:
        """Follow the source to its end. A stopped program has one too: its open calls become interrupted."""
        source, asked = self._source, set[str]()
        source.begin()
        while not source.finished and not (source.dismissed_by and isinstance(source, Playback)):
            self._log_batch(quiet)
            if source.takes_answers and not source.dismissed_by:
                for key in source.run.questions.keys() - asked:  # The app that would have asked has crashed.
                    asked.add(key)
                    threading.Thread(target=self._read_answer, args=(key,), daemon=True).start()
            if not source.finished:
                source.wait(_LOG_EVERY_S)

    def _read_answer(self, key: str) -> None:
        self._source.control(Answer(key, self._terminal.read_line()))

    def _log_batch(self, quiet: bool) -> None:
        source = self._source
        before, batch = source.run, source.advance()
        if self._ui == "json" or (self._summary_printed and not quiet):
            self._terminal.write_lines([f"toolwatch: {n}" for n in source.run.notices if n not in before.notices])
        elif not quiet and self._ui != NO_UI:
            self._terminal.write_lines(self._log.lines(before, batch, source.run, source.now()))

    def _log_warnings(self, quiet: bool) -> None:
        if self._source.finished:
            self._log_batch(quiet)

    def _print_summary(self, run: Run, unlogged: Run | None) -> None:
        lines: list[str] = []
        if unlogged is not None:
            crashed_midway = not (unlogged.over or self._source.dismissed_by)
            lines += printed_lines(unlogged if crashed_midway else run)
        if self._ui == "inline":
            config = self._config
            feed = run.render(max_lines=config.progress_max_lines, max_line_chars=config.progress_max_line_chars)
            lines += feed.splitlines()
        if lines or unlogged is None:
            lines.append("")
        if self._traceback_was_printed:
            run = replace(run, traceback=None)
        width = self._terminal.size()[0] if self._terminal.isatty() else None
        lines += summary_lines(run, notices=unlogged is not None or self._ui == NO_UI, width=width)
        self._terminal.write_lines(lines + self._destinations.how_to_open(run))
        self._summary_printed = True
