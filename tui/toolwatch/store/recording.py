"""Writing every event to a file or a pipe, from a thread of its own."""

import os
import stat
import threading
from collections.abc import Callable
from datetime import UTC, datetime

from toolwatch import posix
from toolwatch.core.errors import UsageError
from toolwatch.host.bridge import Bridge
from toolwatch.store import encoding

_FLUSH_S = 0.1
_PRIVATE = 0o600


def create_file(path: str, force: bool) -> int:
    """A private file to record to. A pipe or a device that exists loses nothing, so it needs no `force`."""
    overwrite = force or (os.path.exists(path) and not os.path.isfile(path))
    try:
        fd = os.open(path, os.O_WRONLY | os.O_CREAT | (os.O_TRUNC if overwrite else os.O_EXCL), _PRIVATE)
        if stat.S_ISREG(os.fstat(fd).st_mode):
            os.chmod(path, _PRIVATE)
    except FileExistsError:
        raise UsageError(f"{path} exists; record to another file, or overwrite it with --force") from None
    except OSError as error:
        raise UsageError(f"cannot record to {path}: {error.strerror}") from None
    return fd


class Recorder:
    """Owns `fd`. Its bridge sheds nothing: while the file does not take data, events wait in memory."""

    def __init__(self, fd: int, name: str) -> None:
        self.bridge = Bridge(sheds=False)
        self._fd, self._name = fd, name
        self._closing = self._failed = False

    def start(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._thread = threading.Thread(target=self._write_until_closed, name="toolwatch-recorder", daemon=True)
        self._thread.start()

    def close(self, seconds: float | None = None) -> None:
        """Wait, for at most `seconds`, until all that was put has been written."""
        self._closing = True
        self.bridge.wake()
        self._thread.join(seconds)

    def _write_until_closed(self) -> None:
        self._write(encoding.header(datetime.now(UTC).isoformat(timespec="seconds")))
        while True:
            last = self._closing
            if (batch := self.bridge.take()) and not self._failed:
                self._write(encoding.encode_lines(batch))
            if last:
                break
            if not self._closing:
                self.bridge.wait(_FLUSH_S)
        os.close(self._fd)

    def _write(self, lines: bytes) -> None:
        try:
            posix.write_all(self._fd, lines)
        except BrokenPipeError:
            self._failed = True
        except OSError as error:
            self._failed = True
            self._warn(f"Recording to {self._name} stopped: {error.strerror}. The run goes on.")
