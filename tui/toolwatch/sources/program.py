"""What watching a program takes, whether it is a command or a function in a worker thread."""

import os
import signal as signals
import threading
import time
from abc import abstractmethod
from time import perf_counter

from toolwatch.gate.gate import Gate
from toolwatch.gate.settings import MAX_COST, STOPPED_EXIT, GateSettings
from toolwatch.protocol.controls import Control
from toolwatch.protocol.events import StreamEvent, StreamEventType, notice
from toolwatch.protocol.payloads import RunEndMetadata, RunStartMetadata
from toolwatch.sources.live_input import Intake, LiveInput
from toolwatch.sources.pricing.price_lookup import load_price_list
from toolwatch.sources.probes.hub import ProbeHub
from toolwatch.sources.stdio.streams import ProgramStreams

GRACE_S = 0.8
"""How long a stopped program has for its `finally` blocks."""
_AFTER_REFUSAL_S = 2.0
"""How long a program that the gate has stopped has to end by itself."""
_SIGNAL_LAG_S = 0.05
"""A quit is dated this much earlier, since a Ctrl-C from the terminal may reach the program before the viewer."""
_NEW_RELAY = "The relay process that reads the program's output was killed and replaced. Some output may be lost."
_LOST_RELAY = "The relay process that reads the program's output has ended. The program may block when it writes."


class Program(LiveInput):
    owns_program = True

    def __init__(self, title: str, streams: ProgramStreams, gate_settings: GateSettings) -> None:
        self.title, self.streams, self.gate_settings = title, streams, gate_settings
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

    @property
    def stopped_by_gate(self) -> bool:
        return bool(self._hub and self._hub.gate.stopped_by)

    def lose_keys(self) -> None:
        """The app has ended, and the run goes on without it."""
        if self._hub:
            self._hub.gate.lose_keys()

    def close(self) -> None:
        """The viewer is leaving."""
        if self._hub:
            self._hub.receiver.close()

    def _begin_run(self, intake: Intake, started_at: float) -> ProbeHub:
        gate = Gate(self.gate_settings, intake.put)
        gate.on_pause = self._tell_probes_of_pause
        gate.on_stop = threading.Thread(target=self._end_after_refusal, name="toolwatch-limit", daemon=True).start
        hub = self._hub = ProbeHub(intake, self.streams, gate)
        hub.keep_exchange = intake.keep_exchange
        if MAX_COST in self.gate_settings.limits:
            threading.Thread(target=load_price_list, name="toolwatch-price-list", daemon=True).start()
        self.streams.cover_secrets_with(intake.cover_secrets)
        intake.learn_environment(dict(os.environ))
        about = RunStartMetadata(cwd=os.getcwd(), probed=True, unix_time=time.time() - (perf_counter() - started_at))
        intake.put(StreamEvent(StreamEventType.RUN_START, started_at, self.title, metadata=about))
        gate.tick()
        hub.receiver.on_tick.append(self.streams.follow_real_size)
        hub.receiver.on_lost_relay = lambda is_replaced: intake.put(notice(_NEW_RELAY if is_replaced else _LOST_RELAY))
        return hub

    @abstractmethod
    def _tell_probes_of_pause(self, paused: bool) -> None:
        """Make them ask before each model request, or stop asking."""

    def _end_after_refusal(self) -> None:
        if not self._exited.wait(_AFTER_REFUSAL_S) and self._stopped_by is None:
            self.expect_stop(signals.SIGTERM)
            self.stop(signals.SIGTERM)

    def _end_run(self, hub: ProbeHub, exit_code: int) -> None:
        """Only the first call counts."""
        if not self._ending.acquire(blocking=False):
            return
        ended_at = perf_counter()
        self.exit_code = exit_code if self._stopped_by is None else 128 + self._stopped_by
        self._report_the_rest(hub, exit_code)
        if self.stopped_by_gate:  # Only now: the last reply may have been that of a model with no price.
            self.exit_code = STOPPED_EXIT
        hub.intake.end(
            StreamEvent(StreamEventType.RUN_END, ended_at, metadata=RunEndMetadata(exit_code=self.exit_code))
        )

    def _report_the_rest(self, hub: ProbeHub, exit_code: int) -> None:
        hub.close()
