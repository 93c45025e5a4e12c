"""The viewer's side of one probe's journal and socket. `probe/link/viewer_connection.py` is the other."""

import socket
import threading
from collections import deque
from contextlib import suppress
from time import perf_counter
from typing import Any

from toolwatch.protocol.controls import Control, encode_control
from toolwatch.protocol.journal import LAP_BYTES, JournalReader
from toolwatch.protocol.reports import ABOUT_SECRETS, with_output_joined

_FLOOD = 200
"""With more reports than this in one reading, pieces of output are joined, and lose their own times."""

_Report = tuple[Any, ...]


class ProbeConnection:
    """It outlasts its socket: a process that has closed its descriptors goes on writing, and connects again."""

    def __init__(self, journal: JournalReader) -> None:
        self.journal = journal
        self.socket: socket.socket | None = None
        self.waiting: deque[tuple[float, _Report]] = deque()
        """Reports that have been read and not yet delivered, each with a time that never goes back."""
        self.is_behind = False
        """The journal holds more than has been read."""
        self._controls: deque[bytes] = deque()
        self._latest = 0.0
        self._sent_of_first = 0
        self._sending = threading.RLock()

    @property
    def has_work(self) -> bool:
        return bool(self.waiting or self.journal.has_unread or (self._controls and self.socket))

    def read(self, everything: bool) -> list[_Report]:
        """Add the next reports to `waiting`. Those about secrets are returned instead."""
        if len(self.waiting) > _FLOOD and not everything:
            self.is_behind = self.journal.has_unread
            return []
        reports, is_all = self.journal.read() if everything else self.journal.read(2 * LAP_BYTES)
        self.is_behind = not is_all
        if len(reports) > _FLOOD:
            reports = list(with_output_joined(reports))
        about_secrets, now = [], perf_counter()
        for report in reports:
            if report[0] in ABOUT_SECRETS:
                about_secrets.append(report)
                continue
            if self._latest < report[1]:
                self._latest = min(report[1], now)  # A process whose clock is ahead must not be kept waiting.
            self.waiting.append((self._latest, report))
        return about_secrets

    def control(self, message: Control) -> None:
        """Send a message, from any thread. It never blocks: what the socket does not take now is sent later."""
        self._controls.append(encode_control(message))
        self.send_controls()

    def send_controls(self) -> None:
        with self._sending, suppress(OSError):  # The socket is full, or the process has closed it.
            while self._controls and self.socket:
                self._sent_of_first += self.socket.send(memoryview(self._controls[0])[self._sent_of_first :])
                if self._sent_of_first == len(self._controls[0]):
                    self._controls.popleft()
                    self._sent_of_first = 0

    def use_socket(self, new: "socket.socket | None") -> None:
        with self._sending:
            self.socket, self._sent_of_first = new, 0
