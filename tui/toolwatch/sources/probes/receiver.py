"""The viewer's one thread for reading what the program sends: the probes' reports, and the relay's output."""

import selectors
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

from toolwatch import posix
from toolwatch.sources.relay.client import Relay

_TICK_S = 0.1
_BUSY_S = 2.0


class Receiver:
    """Connections are read before streams: a process sends what it has printed before it starts another."""

    def __init__(self, tick: Callable[[], None], relay: Relay | None) -> None:
        self.on_tick = [tick]
        self.read_connections: Callable[[], object] = lambda: None
        self.on_lost_relay: Callable[[bool], None] = lambda is_replaced: None
        self._relay = relay
        self._selector = selectors.DefaultSelector()
        self._reading = threading.RLock()
        self._closed = threading.Event()
        if relay:
            self._selector.register(relay.fileno(), selectors.EVENT_READ)

    def start(self) -> None:
        threading.Thread(target=self._receive, name="toolwatch-receiver", daemon=True).start()

    def wake_for(self, fd: int) -> None:
        """Call `read_connections` whenever `fd` can be read."""
        self._selector.register(fd, selectors.EVENT_READ)

    def forget(self, fd: int) -> None:
        self._selector.unregister(fd)

    @contextmanager
    def paused(self) -> Iterator[bool]:
        """Pause the receiving thread. Yields `False` if that timed out."""
        acquired = self._reading.acquire(timeout=_BUSY_S)
        try:
            yield acquired
        finally:
            if acquired:
                self._reading.release()

    def catch_up(self) -> None:
        """Report all that has been written to the streams so far."""
        with self.paused() as paused:
            if paused and self._relay and not self._closed.is_set():
                self._relay.catch_up()

    def close(self) -> None:
        with self.paused():
            self._closed.set()

    def _receive(self) -> None:
        ticked = perf_counter()
        while not self._closed.is_set():
            is_ready = self._wait()
            with self._reading:
                if self._closed.is_set():
                    break
                if self._relay:
                    self._relay.receive(wait=False)
                if is_ready:
                    self.read_connections()
                if self._relay:
                    self._relay.report()
                    if self._relay.ended:
                        self._replace_relay(self._relay)
                if perf_counter() - ticked >= _TICK_S:
                    ticked = perf_counter()
                    for tick in self.on_tick:
                        tick()
        self._selector.close()

    def _replace_relay(self, relay: Relay) -> None:
        self.forget(relay.fileno())
        if relay.restart():
            self.wake_for(relay.fileno())
        else:
            self._relay = None
        self.on_lost_relay(self._relay is not None)

    def _wait(self) -> bool:
        if not posix.AVAILABLE:
            self._closed.wait(_TICK_S)
            return False
        return bool(self._selector.select(_TICK_S))
