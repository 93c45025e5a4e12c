"""What each report of a command's process does in the viewer. Most of them go on to its `ProcessEvents`."""

import os
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from toolwatch.protocol.controls import CaughtUp
from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.protocol.http_steps import HttpStep
from toolwatch.sources.probes.connection import ProbeConnection
from toolwatch.sources.probes.hub import ProbeHub
from toolwatch.sources.probes.process_events import ProcessEvents


class Crash(NamedTuple):
    """The uncaught exception that ended a process."""

    error: str
    traceback: str


@dataclass
class CommandState:
    """What the processes of one command have reported about themselves."""

    processes: dict[str, "ProbedProcess"] = field(default_factory=dict)
    """By the name of each one's link."""
    last_crash: Crash | None = None
    """Of a process that no tool started."""
    handled_signals: dict[int, list[int]] = field(default_factory=dict)
    """By pid, those of SIGTERM and SIGHUP that a process has a handler for."""


class ProbedProcess:
    """It is the `Listener` of `protocol/reports.py`."""

    _events: ProcessEvents

    def __init__(self, hub: ProbeHub, state: CommandState, connection: ProbeConnection) -> None:
        self.connection = connection
        self.pid: int | None = None
        """Known from its first report."""
        self.has_exited = False
        self._hub, self._state = hub, state
        self._is_nested = False

    def hello(self, pid: int, argv: list[str], parent: str | None) -> None:
        for replaced in self._state.processes.values():
            if replaced.pid == pid:  # By `exec`.
                replaced.exit()
        self.pid, self._events = pid, self._hub.add(self.connection.control, pid, _label(argv, pid))
        self.parent(parent)

    def parent(self, parent: str | None) -> None:
        name, _, call_id = (parent or "").partition(":")
        if (starter := self._state.processes.get(name)) and starter.pid:
            self._events.nest_under(starter._events, call_id)
            self._is_nested = True
        else:
            self._events.nest_under(None, "")

    def event(self, kind: str, fields: dict[str, Any]) -> None:
        self._events.send(StreamEvent(StreamEventType(kind), **fields))

    def output(self, writer: tuple[str | None, int, str, str], time: float, text: str) -> None:
        self._events.send_output(writer, time, text)

    def progress(
        self, call: str, time: float, text: str | None, done: float | None, about: dict[str, Any] | None
    ) -> None:
        self._events.send_progress(call, time, text, done, about)

    def http(self, kind: Any, exchange: str, time: float, body: bytes, details: dict[str, Any] | None) -> None:
        self._events.send_http(HttpStep(kind, exchange, time, body, details))

    def secret(self, secret: str) -> None:
        self._hub.intake.learn_secret(secret)

    def environment(self, variables: dict[str, str]) -> None:
        self._hub.intake.learn_environment(variables)

    def question(self, key: str, kind: str, text: str, call_id: str | None, thread: int) -> None:
        self._events.send_question(key, kind, text, call_id, thread)

    def answered(self, key: str, approved: bool) -> None:
        self._events.send_answered(key, approved)

    def handlers(self, signals: list[int]) -> None:
        self._state.handled_signals[self._events.pid] = signals

    def catch_up(self, number: int | None) -> None:
        self._hub.catch_up()
        if number is not None:
            self.connection.control(CaughtUp(number))

    def crash(self, error: str, traceback: str) -> None:
        if not self._is_nested:
            self._state.last_crash = Crash(error, traceback)

    def exit(self) -> None:
        if self.pid and not self.has_exited:
            self._state.handled_signals.pop(self.pid, None)
            self._hub.remove(self._events)
        self.has_exited = True


def _label(argv: list[str], pid: int) -> str:
    """`worker.py (pid 12)`, from the interpreter's own command line."""
    words = iter(argv[1:])
    for word in words:
        if word == "-c":
            break
        if word in ("-X", "-W"):
            next(words, None)
        elif not word.startswith("-"):
            return f"{os.path.basename(word)} (pid {pid})"
    return f"python (pid {pid})"
