"""One watch from start to end: the terminal, the recorders, the chosen view and the summary."""

import asyncio
import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from toolwatch.core.errors import describe
from toolwatch.core.run import Run
from toolwatch.host.leaving import exit_at_deadline, leaving_on_signals
from toolwatch.host.live import Live
from toolwatch.host.options import Options
from toolwatch.host.program import Program
from toolwatch.host.replay import Replay
from toolwatch.sources.capture.capture import Plumbing
from toolwatch.store.recording import Recorder, create_file
from toolwatch.views.plain import PlainLog
from toolwatch.views.summary import printed_lines, summary_lines
from toolwatch.views.terminal import Terminal, is_terminal, stdout_is_piped

if TYPE_CHECKING:
    from toolwatch.views.telegram import TelegramMessage

_LOG_EVERY_S = 0.05
_HURRIED_S = 0.3
_LAST_EDIT_S = 5.0
_DEADLINE_S = 1.7
_PANEL_MARGINS = 4


class Viewer:
    """Making one checks the options and touches nothing. `opened` takes the terminal; `show` watches a source."""

    def __init__(self, options: Options, *, owns_process: bool) -> None:
        self._options, self._owns_process = options, owns_process
        self._config, self._channel = options.settings()
        self._message: TelegramMessage | None = None
        if self._channel and self._channel.telegram:
            from toolwatch.views import telegram

            self._message = telegram.TelegramMessage(
                self._channel.telegram,
                self._channel.streaming,
                lambda: self._source.run,
                lambda text: self._source.warn(text),
            )
        self.recorders: list[Recorder] = []

    @contextmanager
    def opened(self) -> Iterator[None]:
        with Terminal() as self._terminal:
            if (path := self._options.record) is not None:
                self.recorders.append(Recorder(create_file(os.fspath(path), self._options.force), os.fspath(path)))
            self._ui = self._choose_ui()
            if self._ui == "json":
                sys.stdout.flush()
                self.recorders.append(Recorder(os.dup(1), "standard output"))
            passes = self._ui != "json" and not (is_terminal(sys.stdout) and self._terminal.isatty())
            columns, rows = self._terminal.size()
            if self._ui == "full" and not passes:  # What the program lays out must fit the panel that shows it.
                columns = max(columns - _PANEL_MARGINS, 1)
            self.plumbing = Plumbing(
                stdout_passes=passes,
                viewer_has_keys=self._ui in ("full", "inline"),
                terminals=[fd for fd, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)) if is_terminal(stream)],
                terminal_size=(columns, rows),
            )
            yield

    def show(self, source: Live | Replay) -> None:
        self._source = source
        passes = isinstance(source, Program) and self.plumbing.stdout_passes
        self._log = PlainLog(self._config, passes, self._terminal.shares_file_with_stdout())
        if self._owns_process:
            source.on_dismissal = self._arm_deadline
        with leaving_on_signals(source.dismiss):
            with ExitStack() as stack:
                if isinstance(source, Program):
                    stack.enter_context(source.hosted())
                self._start_companions()
                unlogged = self._run_app() if self._ui in ("full", "inline") else None
                self._run_log(quiet=unlogged is not None and (source.finished or bool(source.dismissed_by)))
            for recorder in self.recorders:
                recorder.close(_HURRIED_S if source.stopped_early else None)
            self._log_warnings(quiet=unlogged is not None)
            if self._ui != "json":
                self._print_summary(unlogged, passes)
            if self._message:
                self._message.close(_HURRIED_S if source.stopped_early else _LAST_EDIT_S)
                self._log_warnings(quiet=False)

    def _choose_ui(self) -> str:
        """The app needs the terminal's keys, and the main thread with no event loop running in it."""
        ui = self._options.ui
        if ui is None:
            in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
            ui = "plain" if in_ci or os.environ.get("TERM") == "dumb" or stdout_is_piped() else "full"
        if ui in ("plain", "json"):
            return ui
        can_draw = threading.current_thread() is threading.main_thread() and asyncio._get_running_loop() is None
        if can_draw and self._terminal.take_keyboard():
            return ui
        if self._options.ui:
            why = "a terminal on standard error" if can_draw else "the main thread, outside an event loop"
            self._terminal.write_lines([f"toolwatch: the {ui} view needs {why}; showing the plain one."])
        return "plain"

    def _arm_deadline(self, signal: int) -> None:
        seconds = _DEADLINE_S if self._source.stopped_early else _DEADLINE_S + 2 * _LAST_EDIT_S
        exit_at_deadline(seconds, 128 + signal, self._terminal.restore_modes)

    def _start_companions(self) -> None:
        for recorder in self.recorders:
            recorder.start(self._source.warn)
        if self._message:
            self._message.start()
        elif self._channel and self._channel.silent_because:
            self._source.warn(self._channel.silent_because)

    def _run_app(self) -> Run:
        """Returns the run as it stood when the app ended. If the app crashes, the run goes on in the plain log."""
        source, terminal = self._source, self._terminal
        try:
            with ExitStack() as starting:
                if self._owns_process:
                    starting.enter_context(_never_collected())
                from toolwatch.views.app.launch import app_for, run_app

                app = app_for(source, self._config, self._ui == "inline", self._options.exit_when_done)
                app.before_begin = starting.close
                run_app(app, terminal)
        except Exception as error:
            terminal.restore_modes()
            terminal.write_lines([f"toolwatch: the viewer crashed ({describe(error)}). The run goes on."])
        return source.run

    def _run_log(self, quiet: bool) -> None:
        """Follow the source to its end. A stopped program has one too: its open calls become interrupted."""
        source, asked = self._source, set[str]()
        source.begin()
        while not source.finished and not (source.dismissed_by and isinstance(source, Replay)):
            self._log_batch(quiet)
            if source.takes_answers and not source.dismissed_by:
                for key in source.run.questions.keys() - asked:  # The app that would have asked has crashed.
                    asked.add(key)
                    threading.Thread(target=self._read_answer, args=(key,), daemon=True).start()
            if not source.finished:
                source.wait(_LOG_EVERY_S)

    def _read_answer(self, key: str) -> None:
        self._source.answer(key, self._terminal.read_line())

    def _log_batch(self, quiet: bool) -> None:
        source = self._source
        before, batch = source.run, source.advance()
        if self._ui == "json":
            self._terminal.write_lines([f"toolwatch: {n}" for n in source.run.notices if n not in before.notices])
        elif not quiet:
            self._terminal.write_lines(self._log.lines(before, batch, source.run, source.now()))

    def _log_warnings(self, quiet: bool) -> None:
        if self._source.finished:
            self._log_batch(quiet)

    def _print_summary(self, unlogged: Run | None, stdout_passed: bool) -> None:
        source = self._source
        run = (source.final if isinstance(source, Replay) else None) or source.run
        lines = []
        if unlogged is not None:
            crashed_midway = not (unlogged.over or source.dismissed_by)
            lines = printed_lines(unlogged if crashed_midway else run, stderr_only=stdout_passed)
        if self._ui == "inline" and (
            feed := run.render(
                max_lines=self._config.progress_max_lines, max_line_chars=self._config.progress_max_line_chars
            )
        ):
            lines.append(feed)
        summary = summary_lines(run, notices=unlogged is not None)
        self._terminal.write_lines([*lines, *[""] * (bool(lines) or unlogged is None), *summary])


@contextmanager
def _never_collected() -> Iterator[None]:
    """What the app loads and builds lasts. Scanning it for garbage slows the start, and later pauses every thread."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
