"""Tapping a tool's reads of its subprocess's output. The tool gets the very bytes that it would get unwatched."""

import codecs
import io
import weakref
from collections.abc import Callable
from time import perf_counter
from typing import Any

from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.capture.sampling import Sampler
from toolwatch.probe.link.viewer import CAPTURED, viewer
from toolwatch.probe.turns.inferred_calls import InferredCall

_CHUNK = 2**16


class CapturedStream:
    """One stream of one subprocess."""

    def __init__(self, call: ToolCall | InferredCall, pid: int, stream: str) -> None:
        self._call = call
        self._writer = (call.id, pid, stream, CAPTURED)
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._sampler = Sampler(self._show)
        call.before_end.append(lambda call: self._sampler.show_sample())

    def add(self, data: bytes) -> None:
        if data and not self._call.ended:
            self._sampler.add(data, perf_counter())

    def _show(self, data: bytes) -> None:
        if link := viewer.link:
            link.send_output(self._writer, perf_counter(), self._decode(data))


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

    def __init__(self, taps: dict[int, CapturedStream]) -> None:
        super().__init__()
        self._taps = taps

    def __setitem__(self, pipe: Any, chunks: list[bytes]) -> None:
        tap = self._taps.get(id(pipe))
        super().__setitem__(pipe, chunks if tap is None else _Chunks(tap))


class _Chunks(list[bytes]):
    def __init__(self, tap: CapturedStream) -> None:
        super().__init__()
        self._tap = tap

    def append(self, data: bytes) -> None:
        super().append(data)
        self._tap.add(data)
