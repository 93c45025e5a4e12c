"""Where a run goes besides the screen: recordings, the history, Telegram and OpenTelemetry."""

import os
import shlex
import sys
from typing import TYPE_CHECKING

from toolwatch.core.model.run import Run
from toolwatch.core.source import Source
from toolwatch.host.intake import Outlet
from toolwatch.host.replay_offer import replay_offer
from toolwatch.host.setup import Setup
from toolwatch.protocol.events import StreamEvent
from toolwatch.store.recording import Recorder
from toolwatch.store.shortening import Shortener

if TYPE_CHECKING:
    from toolwatch.store.history import KeptRun

LAST_MESSAGE_S = 5.0
_HURRIED_S = 0.2


class Destinations:
    def __init__(self, setup: Setup, title: str | None) -> None:
        """`title` is a program's. A file that is viewed has none, and is not kept in the history."""
        self._setup = setup
        self._recorders: list[Recorder] = []
        self._kept: KeptRun | None = None
        self._not_kept = ""
        self._shortener = Shortener()
        if setup.record_fd is not None:
            self._recorders.append(Recorder(setup.record_fd, os.fspath(setup.options.record or "")))
        if setup.ui == "json":
            sys.stdout.flush()
            self._recorders.append(Recorder(os.dup(1), "standard output"))
        if setup.options.history and title is not None:
            self._keep_in_history(title)
        self.outlets: list[Outlet] = [*self._recorders, *([setup.spans] if setup.spans else [])]

    @property
    def failed(self) -> bool:
        """Whether a recording is not whole."""
        return any(recorder.failed for recorder in self._recorders)

    def add(self, event: StreamEvent) -> None:
        for outlet in self.outlets:
            outlet.add(event)

    def start(self, source: Source) -> None:
        for outlet in self.outlets:
            outlet.start(source.warn)
        if self._not_kept:
            source.warn(self._not_kept)
        if self._setup.telegram:
            self._setup.telegram.start()
        elif self._setup.channel and self._setup.channel.silent_because:
            source.warn(self._setup.channel.silent_because)

    def close_files(self, run: Run, hurried: bool) -> None:
        for recorder in self._recorders:
            recorder.close(_HURRIED_S if hurried else None)
        if self._kept:
            self._kept.finish(run)

    def close_connections(self, hurried: bool) -> None:
        if self._setup.spans:
            self._setup.spans.close(_HURRIED_S if hurried else None)
        if self._setup.telegram:
            self._setup.telegram.close(_HURRIED_S if hurried else LAST_MESSAGE_S)

    def how_to_open(self, run: Run) -> list[str]:
        if self._kept is None or self._history_recorder.failed:
            record = os.fspath(self._setup.options.record or "")
            offer = self._how_to_replay(run, record) if os.path.isfile(record) and not self.failed else []
            return offer and ["", *offer]
        path = self._kept.path
        limit = " (shortened, and so large that it may soon be removed)" if self._shortener.is_shortening else ""
        return ["", *self._how_to_replay(run, path), f"Open it again{limit}: toolwatch view {_for_the_shell(path)}"]

    def _how_to_replay(self, run: Run, path: str) -> list[str]:
        return replay_offer(run, self._setup.options, self._setup.command, _for_the_shell(path))

    def _keep_in_history(self, title: str) -> None:
        from toolwatch.store import history

        try:
            self._kept = history.begin(title, os.getcwd())
        except OSError as error:
            self._not_kept = f"This run is not kept in the history: {error.strerror} ({history.folder()})."
            return
        self._history_recorder = Recorder(self._kept.fd, "the history", self._shortener.keep)
        self._recorders.append(self._history_recorder)


def _for_the_shell(path: str) -> str:
    home = os.path.expanduser("~") + os.sep
    return f"~/{shlex.quote(path.removeprefix(home))}" if path.startswith(home) else shlex.quote(path)
