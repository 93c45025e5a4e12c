"""What watching a program takes, whether it is a command or a function in a worker thread."""

import os
import threading
import time
from time import perf_counter

from toolwatch.protocol.controls import Control
from toolwatch.protocol.events import StreamEvent, StreamEventType, notice
from toolwatch.protocol.payloads import RunEndMetadata, RunStartMetadata
from toolwatch.sources.live_input import Intake, LiveInput
from toolwatch.sources.probes.hub import ProbeHub
from toolwatch.sources.stdio.streams import ProgramStreams

GRACE_S = 0.8
"""How long a stopped program has for its `finally` blocks."""
_SIGNAL_LAG_S = 0.05
"""A quit is dated this much earlier, since a Ctrl-C from the terminal may reach the program before the viewer."""
_LOST_RELAY = "The relay process that reads the program's output has ended. The program may block when it writes."


class Program(LiveInput):
    owns_program = True

    def __init__(self, title: str, streams: ProgramStreams) -> None:
        self.title, self.streams = title, streams
        self.terminal = streams.pty
        self.takes_answers = streams.for_probes.viewer_answers
        self.exit_code = 0
        self._stopped_by: int | None = None
        self._exited = threading.Event()
        self._ending = threading.Lock()
        self._hub: ProbeHub | None = None

    def expect_stop(self, signal: int) -> None:
        self._stopped_by = signal
        if self._hub:
            self._hub.quit_at = perf_counter() - _SIGNAL_LAG_S

    def control(self, message: Control) -> None:
        if self._hub:
            self._hub.control(message)

    def close(self) -> None:
        """The viewer is leaving."""
        if self._hub:
            self._hub.receiver.close()

    def _begin_run(self, intake: Intake, started_at: float) -> ProbeHub:
        hub = self._hub = ProbeHub(intake, self.streams)
        self.streams.cover_secrets_with(intake.cover_secrets)
        intake.learn_environment(dict(os.environ))
        about = RunStartMetadata(cwd=os.getcwd(), probed=True, unix_time=time.time() - (perf_counter() - started_at))
        intake.put(StreamEvent(StreamEventType.RUN_START, started_at, self.title, metadata=about))
        hub.receiver.on_tick.append(self.streams.follow_real_size)
        hub.receiver.on_lost_relay = lambda: intake.put(notice(_LOST_RELAY))
        return hub

    def _end_run(self, hub: ProbeHub, exit_code: int) -> None:
        """Only the first call counts."""
        if not self._ending.acquire(blocking=False):
            return
        ended_at = perf_counter()
        self.exit_code = exit_code if self._stopped_by is None else 128 + self._stopped_by
        self._report_the_rest(hub, exit_code)
        hub.intake.end(
            StreamEvent(StreamEventType.RUN_END, ended_at, metadata=RunEndMetadata(exit_code=self.exit_code))
        )

    def _report_the_rest(self, hub: ProbeHub, exit_code: int) -> None:
        hub.close()
