"""A running command as a source of events: its start, its end, and stopping it."""

import os
import signal
import threading
from contextlib import suppress

from toolwatch import posix
from toolwatch.core.events import StreamEvent, StreamEventType
from toolwatch.probe import environment
from toolwatch.sources.program.descendants import ProcessTree
from toolwatch.sources.command.launch import Launch
from toolwatch.sources.live_input import Intake
from toolwatch.sources.command.probe_server import ProbeServer
from toolwatch.sources.program.producers import Producers
from toolwatch.sources.program.program import GRACE_S, Program
from toolwatch.sources.command.unseen import Unseen

_TERMINATION_S = 0.3


class Command(Program):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch.command.title, launch.streams)
        self._launch, self._process = launch, launch.process

    def start(self, intake: Intake) -> None:
        launch = self._launch
        producers = self._begin_run(intake, launch.started_at)
        self._server = ProbeServer(launch.listener, producers)
        self._unseen = Unseen(launch.folder, self.title, self._process.pid, intake.put)
        self._unseen.check_command(launch.command.argv)
        producers.on_subprocess = self._unseen.check_subprocess
        producers.receiver.on_tick.append(self._unseen.tick)
        producers.receiver.start()
        threading.Thread(target=self._wait, args=(producers,), name="toolwatch-command", daemon=True).start()

    def stop(self, signal_number: int) -> None:
        """Stop it as Ctrl-C would, which runs Python's `finally` blocks. What is left then is ended."""
        assert self._producers
        processes = ProcessTree([self._process.pid, *self._producers.pids])
        if self._process.has_own_group:
            posix.signal_group(self._process.pid, signal.SIGINT)
        elif signal_number == signal.SIGINT and posix.is_in_foreground():
            # The terminal has sent it already, so children may have lost the parent that they are traced by.
            processes.add_those_with(environment.FOLDER, self._launch.folder)
        else:
            for process in processes.processes:
                with suppress(OSError):
                    if os.getpgid(process.pid) == os.getpgrp():
                        os.kill(process.pid, signal.SIGINT)
        self._exited.wait(GRACE_S)
        if not self._exited.is_set():
            processes.processes |= ProcessTree([self._process.pid]).processes
        processes.end(_TERMINATION_S)
        self._exited.wait(_TERMINATION_S)
        self._end_run(self._producers, 128 + signal_number)

    def _wait(self, producers: Producers) -> None:
        status = self._process.wait()
        self._exited.set()
        if self._stopped_by is None:  # A stopped run is not over until the command's children are.
            self._end_run(producers, status)

    def _end_run(self, producers: Producers, exit_code: int) -> None:
        self._killed_by = -exit_code if exit_code < 0 else None
        super()._end_run(producers, 128 - exit_code if exit_code < 0 else exit_code)

    def _report_the_rest(self, producers: Producers, exit_code: int) -> None:
        self._server.close()
        producers.close()
        self._unseen.finish()
        if self._stopped_by is not None or self._killed_by == signal.SIGINT:
            return
        if self._killed_by:
            cause = f"{posix.signal_name(self._killed_by)} ({signal.strsignal(self._killed_by)})"
            producers.put(StreamEvent(StreamEventType.ERROR, error=f"The command was killed by {cause}."))
        elif exit_code and (crash := self._server.last_crash):
            about = {"traceback": crash.traceback, "printed": True}
            producers.put(StreamEvent(StreamEventType.ERROR, error=crash.error, metadata=about))
