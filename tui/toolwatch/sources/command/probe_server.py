"""The socket that the probes of a command connect to, and which process each connection belongs to."""

import os
import selectors
import socket
from operator import attrgetter
from typing import Any, NamedTuple

from toolwatch.core.events import logger
from toolwatch.sources.command.connection import Connection
from toolwatch.sources.program.descendants import is_running
from toolwatch.sources.program.producer import Producer
from toolwatch.sources.program.producers import Producers

_READS_AT_THE_END = 64


class Crash(NamedTuple):
    """The uncaught exception that ended a process."""

    error: str
    traceback: str


class ProbeServer:
    def __init__(self, listener: socket.socket, producers: Producers) -> None:
        self.last_crash: Crash | None = None
        """Of a process that no tool started."""
        self.handled_signals: dict[int, list[int]] = {}
        """By pid, those of SIGTERM and SIGHUP that a process has a handler for."""
        self._listener, self._producers, self._receiver = listener, producers, producers.receiver
        self._connections = selectors.DefaultSelector()
        self._by_name: dict[str, Producer] = {}
        self._nested: set[Producer] = set()
        self._disconnected: set[Producer] = set()
        """A process that has only closed its descriptors connects again, so these end when their process does."""
        listener.setblocking(False)
        self._receiver.wake_for(listener.fileno())
        self._receiver.read_connections = self._read
        self._receiver.on_tick.append(self._end_dead_producers)

    def close(self) -> None:
        """Read what is left. Processes that are still running then go on unwatched."""
        with self._receiver.paused() as paused:
            if not paused:
                return
            for _ in range(_READS_AT_THE_END):
                if not self._read():
                    break
            self._receiver.read_connections = lambda: None
            for key in list(self._connections.get_map().values()):
                self._drop(key.data)
            self._receiver.forget(self._listener.fileno())
            self._listener.close()

    def _read(self) -> bool:
        """Batches are taken in the order that they were sent: a child's follow the start of its parent call."""
        self._accept()
        ready: list[Connection] = [key.data for key, _ in self._connections.select(0)]
        batches = [batch for connection in reversed(ready) for batch in connection.read()]
        for batch in sorted(batches, key=attrgetter("sent_at")):
            for record in batch.records:
                try:
                    self._take(batch.connection, record)
                except Exception:  # One bad record must not stop the reading, which would block the program.
                    logger.debug("A probe's record could not be used", exc_info=True)
        for connection in ready:
            if connection.ended:
                self._drop(connection)
        return bool(ready)

    def _accept(self) -> None:
        while True:
            try:
                connection = Connection(self._listener.accept()[0])
            except OSError:
                return
            self._connections.register(connection.socket, selectors.EVENT_READ, connection)
            self._receiver.wake_for(connection.socket.fileno())

    def _take(self, connection: Connection, record: list[Any]) -> None:
        producer, kind = connection.producer, record[0]
        if producer is None:
            self._greet(connection, *record[1:])
        elif kind == "environment":
            self._producers.intake.learn_environment(record[1])
        elif kind == "handles":
            self.handled_signals[producer.pid] = record[1]
        elif kind == "parent":
            self._nest(producer, record[1])
        elif kind == "crash" and producer not in self._nested:
            self.last_crash = Crash(*record[1:])
        elif kind == "exit":
            self._end(producer)
        else:
            connection.deliver(producer, record)

    def _greet(self, connection: Connection, name: str, pid: int, argv: list[str], parent: str | None) -> None:
        self._receiver.catch_up()  # What the process printed before it had anything to report.
        if producer := self._by_name.get(name):
            self._disconnected.discard(producer)
            producer.control = connection
        else:
            for replaced in [other for other in self._by_name.values() if other.pid == pid]:  # By `exec`.
                self._end(replaced)
            producer = self._by_name[name] = self._producers.add(connection, pid, _label(argv, pid))
            self._nest(producer, parent)
        connection.producer = producer

    def _nest(self, producer: Producer, parent: str | None) -> None:
        name, _, call_id = (parent or "").partition(":")
        if starter := self._by_name.get(name):
            producer.nest_under(starter, call_id)
            self._nested.add(producer)

    def _drop(self, connection: Connection) -> None:
        self._connections.unregister(connection.socket)
        self._receiver.forget(connection.socket.fileno())
        connection.close()
        producer = connection.producer
        if producer and producer.control is connection and producer in self._by_name.values():
            self._disconnected.add(producer)

    def _end_dead_producers(self) -> None:
        for producer in [it for it in self._disconnected if not is_running(it.pid)]:
            self._end(producer)

    def _end(self, producer: Producer) -> None:
        self._by_name = {name: other for name, other in self._by_name.items() if other is not producer}
        self._disconnected.discard(producer)
        self._nested.discard(producer)
        self.handled_signals.pop(producer.pid, None)
        self._producers.remove(producer)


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
