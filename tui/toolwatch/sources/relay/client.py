"""The viewer's side of the relay: starting it, and turning what it sends into text."""

import codecs
import os
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress

from toolwatch import posix
from toolwatch.sources.relay.messages import CATCH_UP, CAUGHT_UP, HEADER, LEAVE

_READ_BYTES = 2**16
_PATIENCE_S = 30.0
_RESTARTS = 3
_START = """\
import sys
sys.path.append(sys.argv[1])
from toolwatch.sources.relay.server import main
main(*map(int, sys.argv[2:]))"""


class Relay(ExitStack):
    """Closing it lets the relay go on alone, for processes in the background."""

    def __init__(self, consoles: list[int], screen: int | None, *, hangs_up: bool) -> None:
        """A console's key is its descriptor's number. Once the viewer has gone, its text goes to `screen`."""
        super().__init__()
        self.ended = False
        self._unread = bytearray()
        self._readers: dict[str, Callable[[bytes], None]] = {}
        self._waiting: dict[str, list[bytes]] = {}
        self._unanswered = 0
        self._consoles, self._screen, self._hangs_up = consoles, screen, hangs_up
        self._restarts_left = _RESTARTS
        self.folder = posix.folder_for_sockets()
        """The run's private folder. The relay removes it if the viewer is killed."""
        self.callback(shutil.rmtree, self.folder, ignore_errors=True)
        self.address = os.path.join(self.folder, "relay")
        self._start()
        self.callback(self._leave)

    def restart(self) -> bool:
        """Replace a relay that was killed, since the program blocks if nobody reads. Returns whether there is one."""
        if self._restarts_left:
            self._restarts_left -= 1
            self._socket.close()
            with suppress(OSError):
                os.unlink(self.address)
                self._start()
                self.ended, self._unread, self._unanswered = False, bytearray(), 0
        return not self.ended

    def fileno(self) -> int:
        return self._socket.fileno()

    def report_to(self, key: str, report: Callable[[str], None], encoding: str, is_pty: bool) -> None:
        """`report` gets a stream's text, and an empty text at its end. What came before this call has waited."""
        decode = codecs.getincrementaldecoder(encoding)("replace").decode

        def read(data: bytes) -> None:
            if text := decode(data, not data):
                report(text.replace("\r\n", "\n") if is_pty else text)
            if not data:
                del self._readers[key]
                report("")

        self._readers[key] = read

    def receive(self, *, wait: bool) -> bool:
        """Take in what the relay has sent. Returns whether there was anything."""
        try:
            self._socket.settimeout(_PATIENCE_S if wait else 0)
            data = self._socket.recv(_READ_BYTES)
        except (BlockingIOError, TimeoutError):
            return False
        except OSError:
            data = b""
        self.ended = not data
        self._unread += data
        while len(self._unread) >= HEADER.size:
            key, size = HEADER.unpack_from(self._unread)
            if len(self._unread) < (end := HEADER.size + size):
                break
            self._sort(key.decode(), bytes(self._unread[HEADER.size : end]))
            del self._unread[:end]
        return bool(data)

    def report(self) -> None:
        for key in [key for key in self._waiting if key in self._readers]:
            for data in self._waiting.pop(key):
                self._readers[key](data)

    def catch_up(self) -> None:
        """Report all that has been written so far."""
        self._unanswered += 1
        self._say(CATCH_UP)
        while self._unanswered and self.receive(wait=True):
            self.report()

    def _start(self) -> None:
        self._socket, far_end = socket.socketpair()
        with (
            far_end,
            socket.socket(socket.AF_UNIX) as listener,
            open(os.devnull, "wb") as nowhere,
        ):
            listener.bind(self.address)
            listener.listen(socket.SOMAXCONN)
            fds = [far_end.fileno(), listener.fileno(), self._screen or nowhere.fileno()]
            root = os.path.dirname(os.path.dirname(posix.__file__))
            numbers = [*fds, int(self._hangs_up), *self._consoles]
            python = [sys.executable, "-I", "-S", "-c", _START, root, *map(str, numbers)]
            subprocess.run(
                ["/bin/sh", "-c", '"$@" &', "sh", *python],  # So that it is nobody's child to wait for.
                stdin=subprocess.DEVNULL,
                stdout=nowhere,
                stderr=nowhere,
                pass_fds=[*fds, *self._consoles],
                start_new_session=True,
            )

    def _leave(self) -> None:
        self._restarts_left = 0
        self._say(LEAVE)
        self._socket.close()

    def _sort(self, key: str, data: bytes) -> None:
        if key == CAUGHT_UP:
            self._unanswered -= 1
        else:
            self._waiting.setdefault(key, []).append(data)

    def _say(self, request: bytes) -> None:
        with suppress(OSError):
            self._socket.send(request)
