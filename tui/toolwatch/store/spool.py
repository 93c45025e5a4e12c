"""Writing to a pipe or a device that may take data slowly, or never."""

import os
import tempfile
import threading

from toolwatch import posix

_CHUNK = 2**16


class Spool:
    """`write` never waits for `fd`. Data waits in a file with no name, and a thread copies it from there."""

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (the copying thread closes it)
        self._copied = self._size = 0
        self._closed = False
        self._error: OSError | None = None
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._copy, name="toolwatch-spool", daemon=True)
        self._thread.start()

    def write(self, data: bytes) -> None:
        """Raises the `OSError` that an earlier write has met."""
        with self._changed:
            if self._error:
                raise self._error
            self._file.seek(self._size)
            self._size += self._file.write(data)

    def flush(self) -> None:
        """Have the copying start. It does not wait for that."""
        with self._changed:
            self._changed.notify()

    def close(self) -> None:
        """Wait until all has been copied, then close `fd`. Raises like `write`."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()
        os.close(self._fd)
        if self._error:
            raise self._error

    def _copy(self) -> None:
        try:
            while chunk := self._next_chunk():
                posix.write_all(self._fd, chunk)
        except OSError as error:
            self._error = error
        with self._changed:
            self._file.close()

    def _next_chunk(self) -> bytes:
        """Empty once the spool is closed and all is copied."""
        with self._changed:
            if self._copied == self._size:
                self._copied = self._size = self._file.truncate(0)
                self._changed.wait_for(lambda: self._size or self._closed)
            self._file.seek(self._copied)
            chunk = self._file.read(min(self._size - self._copied, _CHUNK))
            self._copied += len(chunk)
            return chunk
