"""Catching what Python code writes to `sys.stdout` or `sys.stderr`."""

import codecs
import io
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from toolwatch.probe.patches import Patches
from toolwatch.sources.capture.printed import Printed


class _Outlet(io.RawIOBase):
    def __init__(self, send: Callable[[bytes], object] | None) -> None:
        self._send = send

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        data = bytes(data)
        if self._send:
            self._send(data)
        return len(data)


def tap_file(stream: io.TextIOWrapper, printed: Printed, send: Callable[[bytes], object] | None, undo: Patches) -> None:
    """Report a real stream's writes, and hand `send` the bytes just as and when the stream would have written them.

    The stream object itself is changed, not replaced, so a logging handler or a reference saved earlier is caught
    too. A twin with the same encoding and buffers does the writing: that keeps Python's errors and its byte order.
    """
    stream.flush()
    outlet = _Outlet(send)
    binary: Any = outlet if isinstance(stream.buffer, io.RawIOBase) else io.BufferedWriter(outlet)
    text = io.TextIOWrapper(binary, stream.encoding, stream.errors, None, stream.line_buffering, stream.write_through)
    decode = codecs.getincrementaldecoder(stream.encoding)("replace").decode
    reconfigure_real = stream.reconfigure

    def write_text(data: str) -> int:
        written = text.write(data)
        printed.write(data)
        return written

    def write_bytes(data: Any) -> int:
        written: int = binary.write(data)
        printed.write(decode(bytes(data)))
        return written

    def reconfigure(**settings: Any) -> None:
        reconfigure_real(**settings)
        text.reconfigure(**settings)

    undo.set(stream, "write", write_text)
    undo.set(stream, "flush", text.flush)
    undo.set(stream, "reconfigure", reconfigure)
    undo.set(stream.buffer, "write", write_bytes)
    undo.set(stream.buffer, "flush", binary.flush)


def tap_substitute(stream: Any, printed: Printed, passes: bool, undo: Patches) -> None:
    """Report the writes to a stream that the program put in place of a real one, such as a `StringIO`."""
    write_real = stream.write

    def write(data: str) -> Any:
        written = write_real(data) if passes else len(data)
        printed.write(data)
        return written

    with suppress(AttributeError, TypeError):  # An object that takes no new attributes goes unseen.
        undo.set(stream, "write", write)
