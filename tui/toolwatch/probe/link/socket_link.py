"""The link from a command's process to the viewer. The viewer's side is `sources/probes/probe_server.py`."""

from __future__ import annotations

import os
import sys
from _thread import RLock

from toolwatch.probe.calls.context import running_call
from toolwatch.probe.link import own_threads, process_state
from toolwatch.probe.link.gate import gate
from toolwatch.probe.link.viewer import viewer
from toolwatch.probe.link.viewer_connection import ViewerConnection
from toolwatch.protocol.reports import Reporter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from toolwatch.protocol.events import StreamEvent
    from toolwatch.protocol.http_steps import HttpStep


class SocketLink(Reporter):
    """It connects as the process starts, while there are descriptors to be had. A forked child waits until it must."""

    def __init__(self, path: str, parent: str | None) -> None:
        self._path = path
        self._begin(parent)
        self._connect()
        process_state.follow_variables()
        process_state.follow_signal_handlers(self.send_handlers)

    def _begin(self, parent: str | None) -> None:
        super().__init__(self._write_first)
        self.name = f"{os.getpid()}-{os.urandom(4).hex()}"
        self.parent = parent
        self.takes_all_output = parent is not None
        self._connection: ViewerConnection | None = None
        self._connecting = RLock()
        self._is_connecting = False
        self._unsent: list[tuple[Any, ...]] = []
        self._about_process = Reporter(self._write_about_process)

    def parent_for_a_child(self) -> str | None:
        """What a process that is started now nests its calls under."""
        call = running_call()
        return f"{self.name}:{call.id}" if call else self.parent

    def nest_under(self, parent: str | None) -> None:
        if parent != self.parent:
            self.parent, self.takes_all_output = parent, True
            if self._connection:
                self._about_process.send_parent(parent)

    def send(self, event: StreamEvent) -> None:
        super().send(event)
        if self._connection and not self._connection.is_listening:  # The viewer may now ask for a stack.
            self._connection.listen()

    def send_http(self, step: HttpStep) -> None:
        super().send_http(step)
        # The viewer may now send a verdict, or ask for the stack of an inferred call.
        if step.kind == "request" and not (self._connection and self._connection.listen()):
            gate.answer(step.exchange, None)

    def send_secret(self, secret: str) -> None:
        self._about_process.send_secret(secret)

    def send_environment(self, variables: dict[str, str]) -> None:
        self._about_process.send_environment(variables)

    def send_handlers(self, signals: list[int]) -> None:
        self._about_process.send_handlers(signals)

    def send_question(self, key: str, kind: str, text: str, call_id: str | None, thread: int) -> None:
        super().send_question(key, kind, text, call_id, thread)
        if self._connection:
            self._connection.listen()
        self.flush()

    def catch_up(self, wait: bool) -> None:
        self.send_catch_up(None)  # It also connects.
        if wait and self._connection:
            self._connection.wait_for_reply(self.send_catch_up)
        else:
            self.flush()

    def flush(self) -> None:
        if self._connection and viewer.link:
            self._connection.wake_viewer()

    def close(self) -> None:
        if self._connection:
            self._about_process.send_exit()
        viewer.link = None
        if self._connection:
            self._connection.stop_listening()
            self._connection.close()

    def before_fork(self) -> None:
        if self._connection:
            self._connection.before_fork()

    def after_fork_in_child(self) -> None:
        """The child reports for itself, and the calls that it has inherited are the parent's to end."""
        parent, call, inherited = self.parent_for_a_child(), running_call(), self._connection
        self._begin(parent)
        own_threads.forget_all()
        if inherited:
            inherited.close()
            inherited.journal.close()
        viewer.forwarded_subprocesses.clear()
        if call:
            call.forget_inherited_calls()

    def _write_first(self, *report: Any) -> None:
        """From now on, output takes the link. The viewer first reads what has gone through the terminal so far."""
        self._about_process.send_catch_up(None)
        self._write_about_process(*report)
        if self._connection:
            self.write, self.takes_all_output = self._connection.journal.write, True
            self.flush()

    def _write_about_process(self, *report: Any) -> None:
        """Such a report, a secret for one, is urgent. It does not make output take the link."""
        if viewer.link is None:
            return
        with self._connecting:
            self._unsent.append(report)
            if self._connection is None and not self._is_connecting:  # A signal handler may report meanwhile.
                try:
                    self._connect()
                except OSError as error:
                    if error.errno is None:  # Not from the system: a signal handler's `TimeoutError`.
                        raise
                    viewer.link = None
            if self._connection:
                unsent, self._unsent = self._unsent, []
                for waiting in unsent:
                    self._connection.journal.write(*waiting)
                self._connection.journal.mark_urgent()

    def _connect(self) -> None:
        try:
            self._is_connecting = True
            connection = ViewerConnection(self._path, self.name)
            first = Reporter(connection.journal.write)
            first.send_hello(os.getpid(), sys.orig_argv, self.parent)
            first.send_environment(dict(os.environ))
            first.send_handlers(process_state.handled_signals())
            connection.journal.mark_urgent()
            self._connection = connection
        finally:
            self._is_connecting = False
