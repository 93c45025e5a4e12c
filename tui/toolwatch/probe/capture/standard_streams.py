"""Reporting what Python code writes to `sys.stdout` and `sys.stderr`, as the output of the call that wrote it.

The stream object itself is changed, not replaced, so a logging handler or a reference saved earlier is seen too.
Text for a terminal that only the viewer reads goes over the link in place of it. All other text is really written.
"""

from __future__ import annotations

import codecs
import io
import sys
from _thread import get_ident
from time import perf_counter

from toolwatch.probe.calls.context import running_call
from toolwatch.probe.capture.descriptors import DescriptorReaders
from toolwatch.probe.hooking.attributes import replace
from toolwatch.probe.hooking.own_frames import hide_own_frame
from toolwatch.probe.link.viewer import DELIVERED, PRINTED, viewer
from toolwatch.protocol.environment import READ_BY_VIEWER, REDIRECTED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from toolwatch.probe.link.viewer import Link

_REAL_STREAMS = (io.TextIOWrapper, io.StringIO)
_TAPPED = "_toolwatch_tapped"
_FLUSH_EVERY_S = 0.005


class StandardStreams:
    def __init__(self, destinations: DescriptorReaders, undo: list[Callable[[], None]]) -> None:
        """`undo` collects what removes the taps."""
        self._destinations = destinations
        self._undo = undo
        self._undo_between_calls: list[Callable[[], None]] = []

    def tap_first_streams(self) -> None:
        for name in ("stdout", "stderr"):
            self._tap(getattr(sys, name), name, is_first=True)

    def tap_new_streams(self) -> None:
        """Follow a stream that the program has put in place since. A proxy is left: it writes to one that is tapped."""
        for name, stream in (("stdout", sys.stdout), ("stderr", sys.stderr)):
            if isinstance(stream, _REAL_STREAMS) and _TAPPED not in stream.__dict__:
                self._tap(stream, name, is_first=False)

    def release_own_streams(self) -> None:
        """A tap keeps its stream alive, and the program may count on a file of its own to close when it is dropped."""
        undo, self._undo_between_calls = self._undo_between_calls, []
        for remove in undo:
            remove()

    def _tap(self, stream: Any, name: str, is_first: bool) -> None:
        if not hasattr(stream, "__dict__") or _TAPPED in vars(stream):
            return
        tap = _StreamTap(self._destinations, stream, name, is_first)
        undo = self._undo if is_first or tap.first_reader else self._undo_between_calls
        changes = [(stream, _TAPPED, True), (stream, "write", tap.write), (stream, "flush", tap.flush)]
        if tap.buffer is not None and _TAPPED not in vars(tap.buffer):
            changes += [(tap.buffer, _TAPPED, True), (tap.buffer, "write", tap.write_bytes)]
            if tap.first_reader == REDIRECTED and (raw := getattr(tap.buffer, "raw", None)):
                changes.append((raw, "write", _after_subprocesses(raw.write)))
        undo.extend(replace(*change) for change in changes)


def _after_subprocesses(write: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """What a subprocess has written to a redirected stream must get there before what the program writes now."""

    def ordered_write(data: Any) -> Any:
        try:
            if children := tuple(viewer.forwarded_subprocesses):
                for child in children:
                    child.wait_until_forwarded()
                if link := viewer.link:
                    link.catch_up(wait=False)
            return write(data)
        except BaseException as error:
            hide_own_frame(error)
            raise

    return ordered_write


class _StreamTap:
    def __init__(self, destinations: DescriptorReaders, stream: Any, name: str, is_first: bool) -> None:
        self._stream, self._name = stream, name
        self._next_flush = 0.0
        self._write, self._flush = stream.write, getattr(stream, "flush", lambda: None)
        try:
            self._fd: int = stream.fileno()
        except (AttributeError, OSError, ValueError):
            self._fd = -1
            if is_first:  # Such as a notebook's stream, under `watch()`.
                destinations = DescriptorReaders({None: REDIRECTED})
        self._reader_of = destinations.reader_of
        self.first_reader = self._reader_of(self._fd, perf_counter())
        self.buffer: Any = stream.buffer if isinstance(stream, io.TextIOWrapper) and self._fd >= 0 else None
        if self.buffer is not None:
            self._write_bytes = self.buffer.write
            if self.first_reader == REDIRECTED and isinstance(self.buffer, io.RawIOBase):  # As with `python -u`.
                self._write_bytes = _after_subprocesses(self._write_bytes)
            self._decode = codecs.getincrementaldecoder(stream.encoding)("replace").decode

    def write(self, text: str, data: Any = None, /) -> Any:
        """`data` is given by `write_bytes`: it is written in place of the text."""
        try:
            link, call, now = viewer.link, running_call(), perf_counter()
            if link is None or type(text) is not str or not (call or self._reports_console(link)):
                return self._write(text) if data is None else self._write_bytes(data)
            reader, call_id = self._reader_of(self._fd, now), call.id if call else None
            if reader == READ_BY_VIEWER and not (self._stream if data is None else self.buffer).closed:
                if data is None and not text.isascii():
                    text.encode(self._stream.encoding, self._stream.errors)  # Raises what the write would.
                link.send_output((call_id, get_ident(), self._name, PRINTED), now, text)
                if now >= self._next_flush:  # It shows the text at once, or finds that the viewer has gone.
                    self._next_flush = now + _FLUSH_EVERY_S
                    link.flush()
                if viewer.link:
                    return len(text if data is None else data)
            written = self._write(text) if data is None else self._write_bytes(data)
            if reader or call:
                link.send_output((call_id, get_ident(), self._name, DELIVERED), now, text)
            return written
        except BaseException as error:
            hide_own_frame(error)
            raise

    def write_bytes(self, data: Any, /) -> Any:
        try:
            # The text layer is C code, so when it passes on text that `write` has seen, the caller is this module.
            caller, link = sys._getframe().f_back, viewer.link
            is_seen = caller is not None and caller.f_globals is globals()
            if is_seen or link is None or not (running_call() or self._reports_console(link)):
                return self._write_bytes(data)
            data = memoryview(data).tobytes()
            return self.write(self._decode(data), data)
        except BaseException as error:
            hide_own_frame(error)
            raise

    def flush(self) -> None:
        try:
            self._flush()
        except BaseException as error:
            hide_own_frame(error)
            raise

    def _reports_console(self, link: Link) -> bool:
        """Whether text outside calls is reported."""
        return self.first_reader == REDIRECTED or (self.first_reader == READ_BY_VIEWER and link.takes_all_output)
