"""The link from a command's process to the viewer: which reports are sent at once, and which in batches.

A start, an end or a question has been sent by the time that its report returns, so a crash loses none. Output and
progress are sent at once too, until they come as a flood; then they wait for the next tick at most. The viewer's
side is `sources/command/connection.py`.
"""

from __future__ import annotations

import os

from toolwatch.probe.context import current_call
from toolwatch.probe.unpatched import RLock
from toolwatch.probe.viewer import viewer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from toolwatch.core.events import StreamEvent
    from toolwatch.core.traffic import HttpStep
    from toolwatch.probe.connection import Connection
    from toolwatch.probe.viewer import Writer

_BURST = 1_000
"""So many lines are sent at once before they count as a flood. Only then does a process that just prints tick."""
_BURST_WHILE_TICKING = 200
_REFILL_PER_TICK = 2
_BATCH = 1024
_LONG_TEXT = 2**12
_PIECE = 2**16


class SocketLink:
    """It connects at its first report. Once the viewer is gone, the process runs on unwatched."""

    def __init__(self, path: str, parent: str | None) -> None:
        self._path = path
        self._begin(parent)

    def _begin(self, parent: str | None) -> None:
        self.name = f"{os.getpid()}-{os.urandom(4).hex()}"
        self.parent = parent
        self.takes_all_output = parent is not None
        self.on_tick: list[Callable[[], None]] = []
        self._connection: Connection | None = None
        self._pending: list[tuple[Any, ...]] = []
        self._sending = RLock()
        self._is_flushing = False
        self._allowance = _BURST

    def parent_for_a_child(self) -> str | None:
        """What a process that is started now nests its calls under."""
        call = current_call()
        return f"{self.name}:{call.id}" if call else self.parent

    def nest_under(self, parent: str | None) -> None:
        if parent is not None and parent != self.parent:
            self.parent, self.takes_all_output = parent, True
            if self._connection:
                self._pending.append(("parent", parent))

    def send(self, event: StreamEvent) -> None:
        fields = event.content, event.tool_call, event.metadata, event.error, event.is_reasoning, event.agent_id
        self._send_now(("event", event.type, event.timestamp, *fields))

    def send_progress(
        self, call_id: str, time: float, text: str | None, fraction: float | None, metadata: dict[str, Any] | None
    ) -> None:
        self._pending.append(("progress", call_id, time, text, fraction, metadata))
        if self._allowance > 0 or len(self._pending) >= _BATCH or (text and len(text) > _LONG_TEXT):
            self._send_early()

    def send_output(self, writer: Writer, time: float, text: str) -> bool:
        if len(text) > _LONG_TEXT:
            for start in range(0, len(text), _PIECE):
                self._pending.append(("output", writer, time, text[start : start + _PIECE]))
                self.flush()
        else:
            self._pending.append(("output", writer, time, text))
            if len(self._pending) >= _BATCH or (self._allowance > 0 and self._is_due(text)):
                self._send_early()
        return viewer.link is self

    def send_http(self, step: HttpStep) -> None:
        record = ("http", step.kind, step.exchange, step.time, step.body.decode("latin-1"), step.details)
        if step.kind != "data":
            self._send_now(record)
            return
        self._pending.append(record)
        if len(self._pending) >= _BATCH or len(step.body) > _PIECE:
            self.flush()

    def send_secret(self, secret: str) -> None:
        self._pending.append(("secret", secret))

    def send_question(self, key: str, kind: str, text: str, call_id: str | None, thread: int) -> None:
        self._send_now(("question", key, kind, text, call_id, thread))

    def send_answered(self, key: str, approved: bool) -> None:
        self._send_now(("answered", key, approved))

    def send_crash(self, error: str, traceback: str) -> None:
        self._pending.append(("crash", error, traceback))

    def send_stream(self, call_id: str, stream: str, reader: int, destination: int | None) -> bool:
        with self._sending:
            self._pending.append(("stream", call_id, stream, destination is not None))
            self.flush([reader] if destination is None else [reader, destination])
        return viewer.link is self

    def catch_up(self, wait: bool) -> None:
        if not (wait and self._connection):
            self._send_now(("catch_up", None))  # It also connects.
        if wait and (connection := self._connection):
            connection.wait_for_reply(lambda number: self._send_now(("catch_up", number)))

    def flush(self, fds: list[int] | None = None) -> None:
        with self._sending:
            # A signal handler or a finalizer may report while its own thread is sending. The next flush takes that.
            if self._is_flushing or not self._pending:
                return
            try:
                self._is_flushing = True
                if viewer.link is self:
                    self._connected().send(self._pending, fds)
            except OSError as error:
                if error.errno is None:  # Not from the system: a signal handler's `TimeoutError`.
                    raise
                viewer.link = None
            except ImportError:  # The interpreter is shutting down, or the process can no longer read our files.
                viewer.link = None
            finally:
                self._is_flushing = False

    def close(self) -> None:
        if self._connection or self._pending:
            self._pending.append(("exit",))
            self.flush()
        if viewer.link is self:
            viewer.link = None
        if self._connection:
            self._connection.close()

    def before_fork(self) -> None:
        self.flush()
        if self._connection:
            self._connection.before_fork()

    def after_fork_in_child(self) -> None:
        """The child is a producer of its own, and the calls that it has inherited are the parent's to end."""
        parent, call = self.parent_for_a_child(), current_call()
        if self._connection:
            self._connection.close()
        self._begin(parent)
        viewer.forwarded_subprocesses.clear()
        if call:
            call.forget_inherited_calls()

    def _is_due(self, text: str) -> bool:
        """`print` writes a line in several pieces. Where a tick will come, only the last needs sending at once."""
        return "\n" in text or not (self._connection and self._connection.is_ticking)

    def _send_now(self, record: tuple[Any, ...]) -> None:
        self._pending.append(record)
        self.flush()
        self._start_ticking()

    def _send_early(self) -> None:
        self._allowance -= 1
        self.flush()
        if self._allowance <= 0:
            self._start_ticking()

    def _start_ticking(self) -> None:
        if (connection := self._connection) and not connection.is_ticking:
            connection.start_ticking(self._tick)

    def _tick(self) -> None:
        self._allowance = min(max(self._allowance, 0) + _REFILL_PER_TICK, _BURST_WHILE_TICKING)
        for action in tuple(self.on_tick):
            action()
        self.flush()

    def _connected(self) -> Connection:
        if self._connection is None:
            from toolwatch.probe.connection import Connection

            self._connection, self.takes_all_output = Connection(self._path, self.name, self.parent), True
        return self._connection
