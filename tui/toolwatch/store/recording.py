"""Writing every event to a file or a pipe, from a thread of its own."""

import os
import stat
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime

from toolwatch.protocol.events import StreamEvent
from toolwatch.store.encoding import encode_lines, header
from toolwatch.store.spool import Spool

_FLUSH_S = 0.1
_BATCH = 1024

Keep = Callable[[list[StreamEvent], int], list[StreamEvent]]
"""From a batch and the bytes written so far, the events to write."""


class Recorder:
    """Owns `fd`. It sheds nothing and pauses nobody.

    Give it only masked events: its header tells readers that they need not look for secrets again.
    """

    def __init__(self, fd: int, name: str, keep: Keep | None = None) -> None:
        self._fd, self._name, self._keep = fd, name, keep
        self._waiting: deque[StreamEvent] = deque()
        self._closing = threading.Event()
        self._written = 0
        self.failed = False
        """Some events could not be written. A reader that has closed its pipe wanted no more, which is no failure."""

    def start(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._thread = threading.Thread(target=self._write_until_closed, name="toolwatch-recorder", daemon=True)
        self._thread.start()

    def add(self, event: StreamEvent) -> None:
        self._waiting.append(event)

    def close(self, seconds: float | None = None) -> None:
        """Wait, for at most `seconds`, until all that was added has been written."""
        self._closing.set()
        self._thread.join(seconds)

    def _write_until_closed(self) -> None:
        try:
            is_file = stat.S_ISREG(os.fstat(self._fd).st_mode)
            with closing(open(self._fd, "wb") if is_file else Spool(self._fd)) as target:
                for lines in self._encoded():
                    target.write(lines)
                    target.flush()
                    self._written += len(lines)
        except BrokenPipeError:
            pass
        except OSError as error:
            self.failed = True
            self._warn(f"Recording to {self._name} stopped: {error.strerror}. The run goes on.")
        finally:
            self._waiting = deque(maxlen=0)

    def _encoded(self) -> Iterator[bytes]:
        yield header(datetime.now(UTC).isoformat(timespec="seconds"), masked=True)
        last = False
        while not last:
            last = self._closing.wait(_FLUSH_S)
            while self._waiting:
                batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), _BATCH))]
                yield encode_lines(self._keep(batch, self._written) if self._keep else batch)
