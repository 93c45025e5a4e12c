"""Showing only samples of output that is data rather than a log, since copying it all would slow the tool."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_SAMPLE = 2**11
_SAMPLE_EVERY_S = 0.5


class Sampler:
    def __init__(self, show: Callable[[bytes], None], shown_whole: float = 4 * 2**20) -> None:
        """Past `shown_whole` bytes, `show` gets the last lines now and then. Of binary output it gets the size."""
        self._show, self._shown_whole = show, shown_whole
        self._size = self._skipped = 0
        self._is_binary = False
        self._latest, self._sampled_at = b"", 0.0

    def add(self, data: bytes, now: float) -> None:
        self._size += len(data)
        self._is_binary = self._is_binary or b"\0" in data
        if self._size <= self._shown_whole and not self._is_binary:
            self._show(data)
            return
        self._skipped += len(data)
        self._latest = b"" if self._is_binary else (self._latest + data[-_SAMPLE:])[-_SAMPLE:]
        if now - self._sampled_at >= _SAMPLE_EVERY_S:
            self._sampled_at = now
            self.show_sample()

    def show_sample(self) -> None:
        if self._skipped:
            lines = self._latest.partition(b"\n")[2]
            what = "bytes of binary output" if self._is_binary else "bytes"
            self._show(f"\n… {self._skipped - len(lines):,} {what} not shown\n".encode() + lines)
            self._skipped, self._latest = 0, b""
