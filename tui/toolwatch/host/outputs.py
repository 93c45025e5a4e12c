"""Where a run goes besides the screen: recordings, the history, Telegram and OpenTelemetry."""

import os
import sys

from toolwatch.core.events import StreamEvent
from toolwatch.core.run import Run
from toolwatch.core.source import Source
from toolwatch.host.setup import Setup
from toolwatch.store.recording import Recorder

LAST_WORDS_S = 5.0
_HURRIED_S = 0.3


class Outputs:
    def __init__(self, setup: Setup, title: str | None) -> None:
        """`title` is a program's. A file that is viewed has none, and is not kept in the history."""
        self._setup = setup
        self.recorders: list[Recorder] = []
        if setup.record_fd is not None:
            self.recorders.append(Recorder(setup.record_fd, os.fspath(setup.options.record or "")))
        if setup.ui == "json":
            sys.stdout.flush()
            self.recorders.append(Recorder(os.dup(1), "standard output"))

    def record(self, event: StreamEvent) -> None:
        for recorder in self.recorders:
            recorder.add(event)

    def start(self, source: Source) -> None:
        for recorder in self.recorders:
            recorder.start(source.warn)
        if self._setup.telegram:
            self._setup.telegram.start()
        elif self._setup.channel and self._setup.channel.silent_because:
            source.warn(self._setup.channel.silent_because)

    def close_files(self, run: Run, hurried: bool) -> None:
        for recorder in self.recorders:
            recorder.close(_HURRIED_S if hurried else None)

    def close_connections(self, hurried: bool) -> None:
        if self._setup.telegram:
            self._setup.telegram.close(_HURRIED_S if hurried else LAST_WORDS_S)

    def how_to_open(self) -> list[str]:
        return []
