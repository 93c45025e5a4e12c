"""Output on its way from the relay to the viewer."""

import os
import socket
import threading
from contextlib import suppress
from time import monotonic

from toolwatch.sources.relay.messages import HEADER

_SEND_BYTES = 2**16
_FULL_BYTES = 2**18
_STOPPED_AFTER_S = 2.0


class Backlog:
    """A queue in a nameless file. A flood waits for a viewer that is slow, but not for one that has stopped."""

    def __init__(self, file: int, viewer: socket.socket) -> None:
        self._file, self._viewer = file, viewer
        self._start = self._end = 0
        self._moved_at = monotonic()
        self._is_closed = False
        self._changed = threading.Condition()
        threading.Thread(target=self._send, daemon=True).start()

    def add(self, key: str, data: bytes) -> None:
        piece = HEADER.pack(key.encode(), len(data)) + data
        with self._changed:
            while self._end - self._start > _FULL_BYTES and monotonic() - self._moved_at < _STOPPED_AFTER_S:
                self._changed.wait(_STOPPED_AFTER_S / 10)
            if self._start == self._end:
                self._moved_at = monotonic()
            while not self._is_closed and not self._append(piece):
                self._changed.wait(_STOPPED_AFTER_S)  # The disk is full.
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._start = self._end = 0
            os.ftruncate(self._file, 0)
            self._changed.notify_all()

    def _append(self, piece: bytes) -> bool:
        with suppress(OSError):
            if os.pwrite(self._file, piece, self._end) == len(piece):
                self._end += len(piece)
                return True
        return False

    def _send(self) -> None:
        with suppress(OSError):  # The viewer has gone.
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._start < self._end)
                    data = os.pread(self._file, min(self._end - self._start, _SEND_BYTES), self._start)
                self._viewer.sendall(data)
                with self._changed:
                    self._start, self._moved_at = self._start + len(data), monotonic()
                    if self._start == self._end:
                        self._start = self._end = 0
                    self._changed.notify_all()
