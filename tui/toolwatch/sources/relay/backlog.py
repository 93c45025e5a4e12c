"""Output on its way from the relay to the viewer. It is not yet masked, so it stays in memory."""

import socket
import threading
from contextlib import suppress
from time import monotonic

from toolwatch.sources.relay.messages import HEADER

_SEND_BYTES = 2**16
_BYTES_WHILE_SLOW = 2**18
_BYTES_WHILE_STOPPED = 64 * 2**20
_STOPPED_AFTER_S = 2.0


class Backlog:
    """A flood soon waits for a viewer that is slow, and only much later for one that has stopped."""

    def __init__(self, viewer: socket.socket) -> None:
        self._viewer = viewer
        self._unsent = bytearray()
        self._moved_at = monotonic()
        self._is_closed = False
        self._changed = threading.Condition()
        threading.Thread(target=self._send, daemon=True).start()

    def add(self, key: str, data: bytes) -> None:
        with self._changed:
            while self._is_full():
                self._changed.wait(_STOPPED_AFTER_S / 10)
            if not self._unsent:
                self._moved_at = monotonic()
            if not self._is_closed:
                self._unsent += HEADER.pack(key.encode(), len(data)) + data
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._unsent.clear()
            self._changed.notify_all()

    def _is_full(self) -> bool:
        has_stopped = monotonic() - self._moved_at > _STOPPED_AFTER_S
        return len(self._unsent) > (_BYTES_WHILE_STOPPED if has_stopped else _BYTES_WHILE_SLOW)

    def _send(self) -> None:
        with suppress(OSError):  # The viewer has gone.
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._unsent)
                    data = self._unsent[:_SEND_BYTES]
                self._viewer.sendall(data)
                with self._changed:
                    del self._unsent[: len(data)]
                    self._moved_at = monotonic()
                    self._changed.notify_all()
