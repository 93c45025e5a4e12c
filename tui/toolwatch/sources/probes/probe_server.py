"""The socket that the probes of a command connect to, and reading their journals in the order of time."""

import os
import selectors
import socket
import threading
from contextlib import suppress
from operator import itemgetter
from pathlib import Path
from time import perf_counter
from typing import Any

from toolwatch.protocol import HEARTBEAT_NAME
from toolwatch.protocol.events import logger
from toolwatch.protocol.journal import JournalReader
from toolwatch.protocol.reports import deliver
from toolwatch.sources.probes.connection import ProbeConnection
from toolwatch.sources.probes.hub import ProbeHub
from toolwatch.sources.probes.probed_process import CommandState, ProbedProcess
from toolwatch.sources.process_tree import is_running

_LOOK_EVERY_S = 0.025
_READ_BYTES = 2**12


class ProbeServer:
    def __init__(self, listener: socket.socket, hub: ProbeHub) -> None:
        self.state = CommandState()
        self._hub, self._processes = hub, self.state.processes
        self._listener, self._receiver = listener, hub.receiver
        self._heartbeat = Path(listener.getsockname()).with_name(HEARTBEAT_NAME)
        self._sockets = selectors.DefaultSelector()
        self._closed = threading.Event()
        self._alarm, self._alarm_button = socket.socketpair()
        for own in (listener, self._alarm, self._alarm_button):
            own.setblocking(False)
        self._receiver.wake_for(listener.fileno())
        self._receiver.wake_for(self._alarm.fileno())
        self._receiver.read_connections = self._read
        self._receiver.on_tick.append(self._end_dead_processes)
        hub.learn_new_secrets = self._learn_new_secrets
        threading.Thread(target=self._watch_journals, name="toolwatch-journals", daemon=True).start()

    def close(self) -> None:
        """Read what is left. Processes that are still running then go on unwatched."""
        with self._receiver.paused() as paused:
            self._closed.set()
            if not paused:
                return
            # The sockets are closed first, so that no process goes on writing to a journal that nobody will read.
            self._read_sockets()
            for key in list(self._sockets.get_map().values()):
                self._drop(key)
            for own in (self._listener, self._alarm):
                self._receiver.forget(own.fileno())
                own.close()
            self._read(everything=True)
            self._receiver.read_connections = self._hub.learn_new_secrets = lambda: None

    def _watch_journals(self) -> None:
        """A thread of its own, so that the heartbeat goes on while the receiving thread is busy."""
        with self._alarm_button:
            while not self._closed.wait(_LOOK_EVERY_S):
                with suppress(OSError):
                    self._heartbeat.touch()
                with suppress(ValueError):  # A journal has just been closed.
                    self._wake_if_there_is_work()

    def _wake_if_there_is_work(self) -> None:
        if any(process.connection.has_work for process in list(self._processes.values())):
            with suppress(OSError):
                self._alarm_button.send(b"\n")

    def _read(self, everything: bool = False) -> None:
        """Deliver reports in the order that they were made: a child's lie between its parent call's start and end.

        That order is known only up to the moment to which every journal has been read. Later reports wait.
        """
        with suppress(OSError):
            self._alarm.recv(_READ_BYTES)
        started = perf_counter()
        self._read_sockets()
        processes = list(self._processes.values())
        for process in processes:
            process.connection.send_controls()
            self._read_journal(process, everything)
        behind = [it.connection.waiting for it in processes if it.connection.is_behind]
        known_until = min([started, *(waiting[-1][0] for waiting in behind if waiting)])
        due = []
        for process in processes:
            waiting = process.connection.waiting
            while waiting and (waiting[0][0] <= known_until or self._closed.is_set()):
                due.append((*waiting.popleft(), process))
        for _, report, process in sorted(due, key=itemgetter(0)):
            self._deliver(report, process)
        if behind:
            self._wake_if_there_is_work()

    def _learn_new_secrets(self) -> None:
        self._read_sockets()
        for process in self._processes.values():
            if process.connection.journal.take_urgent_mark():
                self._read_journal(process, everything=True)

    def _read_journal(self, process: ProbedProcess, everything: bool) -> None:
        for about_secrets in process.connection.read(everything):
            self._deliver(about_secrets, process)

    def _deliver(self, report: tuple[Any, ...], process: ProbedProcess) -> None:
        try:
            deliver(report, process)
        except Exception:  # One bad report must not stop the reading, which would block the program.
            logger.debug("A probe's report could not be used", exc_info=True)

    def _read_sockets(self) -> None:
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                client.setblocking(False)
                self._sockets.register(client, selectors.EVENT_READ)
                self._receiver.wake_for(client.fileno())
        for key, _ in self._sockets.select(0):
            try:
                self._read_socket(key)
            except BlockingIOError:
                continue
            except (OSError, EOFError, LookupError, ValueError):
                self._drop(key)

    def _read_socket(self, key: selectors.SelectorKey) -> None:
        client: Any = key.fileobj
        data, fds, _, _ = socket.recv_fds(client, _READ_BYTES, 1)
        if not data:
            raise EOFError
        if key.data:  # Only to wake us.
            return
        name = data.partition(b"\n")[0].decode()
        for fd in fds:
            try:
                self._processes[name] = ProbedProcess(self._hub, self.state, ProbeConnection(JournalReader(fd)))
            finally:
                os.close(fd)
        connection = self._processes[name].connection
        connection.use_socket(client)
        self._sockets.modify(client, selectors.EVENT_READ, connection)

    def _drop(self, key: selectors.SelectorKey) -> None:
        client: Any = key.fileobj
        if key.data and key.data.socket is client:
            key.data.use_socket(None)
        self._sockets.unregister(client)
        self._receiver.forget(key.fd)
        client.close()

    def _end_dead_processes(self) -> None:
        """A process that has only closed its descriptors lives on. One that has died is first read to its end."""
        for name, process in list(self._processes.items()):
            connection = process.connection
            if connection.socket or (process.pid and not process.has_exited and is_running(process.pid)):
                continue
            self._read_journal(process, everything=False)
            if not (connection.waiting or connection.is_behind or self._closed.is_set()):
                process.exit()
                del self._processes[name]
                connection.journal.close()
