"""A running command as a source of events: its start, its end, and stopping it."""

import os
import signal
import threading
from contextlib import suppress
from pathlib import Path

from toolwatch import posix
from toolwatch.protocol import environment
from toolwatch.protocol.events import StreamEvent, StreamEventType, notice
from toolwatch.protocol.payloads import ErrorMetadata
from toolwatch.sources.command.launch import Launch
from toolwatch.sources.command.missing_probes import MissingProbes
from toolwatch.sources.live_input import Intake
from toolwatch.sources.probes.hub import ProbeHub
from toolwatch.sources.probes.probe_server import ProbeServer
from toolwatch.sources.process_tree import ProcessTree
from toolwatch.sources.program import GRACE_S, Program

_TERMINATION_S = 0.3
_NOT_GATED = "No limit, pause or replay holds back the requests of such a process."
_GATED_BY_PROXY = "A limit, pause or replay holds back only those of its requests that come through the proxy."
_OWN_PYTHON = "This ran under toolwatch's own Python. To use your project's, name it: toolwatch run python SCRIPT"


class Command(Program):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch.command.title, launch.streams, launch.gate_settings)
        self._launch, self._process = launch, launch.process

    def start(self, intake: Intake) -> None:
        launch = self._launch
        intake.learn_command(launch.command.argv)
        hub = self._begin_run(intake, launch.started_at)
        self._proxy = None
        if launch.proxy:
            from toolwatch.sources.proxy.server import ProxyServer  # aiohttp is an extra, and slow to import.

            intake.learn_secret(launch.proxy.token)
            self._proxy = ProxyServer(launch.proxy, hub)
        self._server = ProbeServer(launch.listener, hub)
        self._missing_probes = MissingProbes(
            launch.folder, self.title, self._process.pid, self._say_unseen, has_proxy=bool(launch.proxy)
        )
        self._missing_probes.check_command(launch.command.argv)
        hub.on_subprocess = self._missing_probes.check_subprocess
        hub.receiver.on_tick.append(self._missing_probes.tick)
        hub.receiver.start()
        threading.Thread(target=self._wait, args=(hub,), name="toolwatch-command", daemon=True).start()

    def stop(self, signal_number: int) -> None:
        """Ask the command to stop, give it a moment, and end what is left of it."""
        assert self._hub
        process = self._process
        tree = ProcessTree([process.pid, *self._hub.pids])
        if signal_number == signal.SIGINT and not process.has_own_group and posix.is_in_foreground():
            # The terminal has sent it already, so children may have lost the parent that they are traced by.
            tree.add_those_with(environment.FOLDER, self._launch.folder)
        else:
            self._signal_job(tree, signal_number)
        self._hub.gate.close()
        if not self._exited.wait(GRACE_S):
            self._hub.put(notice(f"The command had not stopped after {GRACE_S} s, and was ended."))
            tree.processes |= ProcessTree([process.pid]).processes
        tree.end(_TERMINATION_S)
        if process.has_own_group:
            posix.signal_group(process.pid, signal.SIGKILL)
        self._exited.wait(_TERMINATION_S)
        self._end_run(self._hub, 128 + signal_number)

    def _say_unseen(self, unseen: StreamEvent) -> None:
        assert self._hub
        if self.gate_settings.always_on:
            unseen.content = f"{unseen.content} {_GATED_BY_PROXY if self._proxy else _NOT_GATED}"
        self._hub.put(unseen)

    def _tell_probes_of_pause(self, paused: bool) -> None:
        """By a file, which a process that has not connected yet finds too."""
        sign = Path(self._launch.folder, environment.PAUSED_NAME)
        with suppress(FileNotFoundError):
            if paused:
                sign.touch()
            else:
                sign.unlink()

    def _signal_job(self, tree: ProcessTree, number: int) -> None:
        """A process with no handler for the signal gets SIGINT instead, which runs Python's `finally` blocks."""
        group = self._process.pid if self._process.has_own_group else os.getpgrp()
        signals: dict[int, int] = {}
        for process in tree.processes:
            with suppress(OSError):
                if os.getpgid(process.pid) == group:
                    handled = self._server.state.handled_signals.get(process.pid, ())
                    signals[process.pid] = number if number in handled else signal.SIGINT
        if self._process.has_own_group and len(kinds := set(signals.values())) == 1:
            # All at once, as a terminal does. One by one, a process could see another react before its own turn.
            posix.signal_group(group, kinds.pop())
            return
        for pid, its_signal in signals.items():
            with suppress(OSError):
                os.kill(pid, its_signal)

    def _wait(self, hub: ProbeHub) -> None:
        status = self._process.wait()
        self._exited.set()
        if self._stopped_by is None:  # A stopped run is not over until the command's children are.
            self._end_run(hub, status)

    def _end_run(self, hub: ProbeHub, exit_code: int) -> None:
        self._killed_by = -exit_code if exit_code < 0 else None
        super()._end_run(hub, 128 - exit_code if exit_code < 0 else exit_code)

    def _report_the_rest(self, hub: ProbeHub, exit_code: int) -> None:
        self._server.close()
        if self._proxy:
            self._proxy.close()
        hub.close()
        self._missing_probes.finish(proxy_was_used=bool(self._proxy and self._proxy.was_used))
        if self._stopped_by is not None or self._killed_by == signal.SIGINT:
            return
        if self._killed_by:
            cause = f"{posix.signal_name(self._killed_by)} ({signal.strsignal(self._killed_by)})"
            hub.put(StreamEvent(StreamEventType.ERROR, error=f"The command was killed by {cause}."))
        elif exit_code and (crash := self._server.state.last_crash):
            if crash.error.startswith("ModuleNotFoundError") and self._launch.command.uses_own_python:
                hub.put(notice(_OWN_PYTHON))
            about: ErrorMetadata = {"traceback": crash.traceback, "printed": True}
            hub.put(StreamEvent(StreamEventType.ERROR, error=crash.error, metadata=about))
