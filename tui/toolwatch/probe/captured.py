"""Tapping a tool's reads of its subprocess's output. The tool gets the very bytes that it would get unwatched."""

import codecs
import io
import os
import stat
import weakref
from collections.abc import Callable
from time import perf_counter
from typing import Any

from toolwatch.probe.calls import ToolCall
from toolwatch.probe.viewer import CAPTURED, viewer

_CHUNK = 2**16
_SHOWN_WHOLE = 4 * 2**20  # Beyond this it is data rather than a log, and copying it all would slow the tool.
_SAMPLE = 2**11
_SAMPLE_EVERY_S = 0.5


class Captured:
    """One stream of one subprocess."""

    def __init__(self, call: ToolCall, pid: int, stream: str) -> None:
        self._call = call
        self._writer = (call.id, pid, stream, CAPTURED)
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._size = self._skipped = 0
        self._is_binary = False
        self._latest, self._sampled_at = b"", 0.0
        call.before_end.append(lambda call: self._show_sample())

    def add(self, data: bytes) -> None:
        if self._call.ended or not data:
            return
        self._size += len(data)
        self._is_binary = self._is_binary or b"\0" in data
        if self._size <= _SHOWN_WHOLE and not self._is_binary:
            self._show(self._decode(data))
            return
        self._skipped += len(data)
        self._latest = b"" if self._is_binary else (self._latest + data[-_SAMPLE:])[-_SAMPLE:]
        if perf_counter() - self._sampled_at >= _SAMPLE_EVERY_S:
            self._show_sample()

    def _show_sample(self) -> None:
        if self._skipped:
            lines = self._latest.partition(b"\n")[2]
            what = "bytes of binary output" if self._is_binary else "bytes"
            self._show(f"\n… {self._skipped - len(lines):,} {what} not shown\n{lines.decode(errors='replace')}")
            self._skipped, self._latest, self._sampled_at = 0, b"", perf_counter()

    def _show(self, text: str) -> None:
        if link := viewer.link:
            link.send_output(self._writer, perf_counter(), text)


def tap_pipe(pipe: Any, add: Callable[[bytes], None]) -> None:
    """Every read of `Popen.stdout` ends in its raw file. Holding that weakly lets it close as soon as it is dropped."""
    binary = getattr(pipe, "buffer", pipe)
    raw = getattr(binary, "raw", binary)
    file: Callable[[], Any] = weakref.ref(raw)

    def readinto(buffer: Any) -> Any:
        size = io.FileIO.readinto(file(), buffer)
        if size:
            add(memoryview(buffer).cast("B")[:size].tobytes())
        return size

    def readall() -> bytes | None:
        whole = io.BytesIO()
        while data := io.FileIO.read(file(), _CHUNK):
            add(data)
            whole.write(data)
        return whole.getvalue() or data

    def read(size: int | None = -1) -> bytes | None:
        if size is None or size < 0:
            return readall()
        data = io.FileIO.read(file(), size)
        add(data)
        return data

    raw.readinto, raw.readall, raw.read = readinto, readall, read


class TappedChunks(dict[Any, list[bytes]]):
    """With two pipes or a timeout, `communicate()` reads the descriptors itself, into a dict of lists: this one."""

    def __init__(self, taps: dict[int, Captured]) -> None:
        super().__init__()
        self._taps = taps

    def __setitem__(self, pipe: Any, chunks: list[bytes]) -> None:
        tap = self._taps.get(id(pipe))
        super().__setitem__(pipe, chunks if tap is None else _Chunks(tap))


class _Chunks(list[bytes]):
    def __init__(self, tap: Captured) -> None:
        super().__init__()
        self._tap = tap

    def append(self, data: bytes) -> None:
        super().append(data)
        self._tap.add(data)


class LogFile:
    """A file that a tool gave its subprocess to write to. It is read as it grows."""

    def __init__(self, target: Any) -> None:
        """Raises `OSError` if `target` is no regular file that can be read."""
        fd = target if isinstance(target, int) else target.fileno()
        status = os.fstat(fd)
        if not stat.S_ISREG(status.st_mode):
            raise OSError("not a regular file")
        name = getattr(target, "name", None)
        self._fd = os.open(name, os.O_RDONLY) if isinstance(name, str) and os.path.isfile(name) else os.dup(fd)
        self._offset = status.st_size

    def read_new(self, add: Callable[[bytes], None]) -> None:
        size = os.fstat(self._fd).st_size
        while self._offset < size and (data := os.pread(self._fd, _CHUNK, self._offset)):
            self._offset += len(data)
            add(data)

    def close(self) -> None:
        os.close(self._fd)
