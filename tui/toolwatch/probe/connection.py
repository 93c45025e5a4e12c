"""The socket under the link, and the one thread that the probe has.

Upwards go lines of JSON, each a numbered batch of records. A signal handler may raise in the middle of a send; the
batch is then sent again, and the viewer drops the broken line and any number that it has seen. Downwards come short
requests, one a line.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import _struct
import itertools
import os
import sys

from toolwatch.probe.batches import batch_line
from toolwatch.probe.environment import identity
from toolwatch.probe.replacements import replace_in_os
from toolwatch.probe.unpatched import allocate_lock, start_new_thread
from toolwatch.probe.viewer import viewer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _thread import LockType
    from collections.abc import Callable
    from typing import Any

TICK_S = 0.05
_REPLY_S = 5.0
_PASSED_ON = (_signal.SIGTERM, _signal.SIGHUP)
_NO_SIGPIPE = getattr(_socket, "MSG_NOSIGNAL", 0)


class Connection:
    def __init__(self, path: str, name: str, parent: str | None) -> None:
        self.is_ticking = False
        self._path = path
        self._hello = ("hello", name, os.getpid(), sys.orig_argv, parent)
        self._numbers = itertools.count(1)
        self._unsent = b""
        self._replies: dict[int, LockType] = {}
        self._variables_sent: dict[Any, Any] = {}
        self._handled_signals: list[int] = []
        self._closed = False
        self._connect()
        _flush_before_sudden_exits()

    def send(self, pending: list[tuple[Any, ...]], fds: list[int] | None) -> None:
        """Send the records, and remove them from `pending`, to which other threads may be adding."""
        if identity(self._fd) != self._identity:  # The program has closed descriptors that it did not open.
            self._socket.detach()
            self._connect()
        count = len(pending)
        line = batch_line(next(self._numbers), self._new_variables() + self._new_handlers() + pending[:count])
        self._unsent += line
        del pending[:count]
        if fds:
            rights = _struct.pack(f"{len(fds)}i", *fds)
            self._socket.sendmsg([b"\n"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)], _NO_SIGPIPE)
        self._socket.sendall(self._unsent, _NO_SIGPIPE)
        self._unsent = b""

    def start_ticking(self, tick: Callable[[], None]) -> None:
        """The thread is not one of `threading`'s, so a program that joins or counts its threads does not meet it."""
        self.is_ticking = True
        # The thread inherits this mask, so it never takes a signal that the program has blocked or waits for.
        mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals())
        try:
            start_new_thread(self._serve, (tick,))
        except RuntimeError:  # The interpreter is shutting down, or there are no threads to be had.
            self.is_ticking = False
        finally:
            _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)

    def wait_for_reply(self, ask: Callable[[int], None]) -> None:
        number = next(self._numbers)
        replied = self._replies[number] = allocate_lock()
        replied.acquire()
        ask(number)
        if viewer.link:
            replied.acquire(timeout=_REPLY_S)
        self._replies.pop(number, None)

    def before_fork(self) -> None:
        """Python 3.12 warns of a fork in a process with threads. Ours is safe, and no reason to warn."""
        if sys.version_info >= (3, 12) and self.is_ticking and len(sys._current_frames()) == 2:
            import warnings

            warnings.filterwarnings("ignore", r"This process \(pid=\d+\) is multi-threaded", DeprecationWarning)

    def close(self) -> None:
        self._closed = True
        if identity(self._fd) == self._identity:
            self._socket.close()
        else:
            self._socket.detach()

    def _connect(self) -> None:
        socket = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        too_low = []
        while socket.fileno() <= 2:  # The program has closed a standard descriptor, and may be about to reopen it.
            too_low.append(socket)
            socket = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        for unused in too_low:
            unused.close()
        try:
            socket.setblocking(True)
            socket.setsockopt(_socket.SOL_SOCKET, _socket.SO_RCVTIMEO, _struct.pack("ll", 0, int(TICK_S * 1e6)))
            socket.connect(self._path)
            socket.sendall(batch_line(0, [self._hello]), _NO_SIGPIPE)
        except OSError:
            socket.close()
            raise
        self._socket, self._fd, self._identity = socket, socket.fileno(), identity(socket.fileno())

    def _new_variables(self) -> list[tuple[Any, ...]]:
        """The viewer masks the values of secret variables, also of those that the program has loaded from a file."""
        variables = getattr(os.environ, "_data", self._variables_sent)  # Its own dict, which is quick to compare.
        if variables == self._variables_sent:
            return []
        before, self._variables_sent = self._variables_sent, variables.copy()
        changed = self._variables_sent.items() - before.items()
        return [("environment", {os.fsdecode(name): os.fsdecode(value) for name, value in changed})]

    def _new_handlers(self) -> list[tuple[Any, ...]]:
        """The viewer passes a signal on as it is only to a process that handles it."""
        handled = [number for number in _PASSED_ON if callable(_signal.getsignal(number))]
        if handled == self._handled_signals:
            return []
        self._handled_signals = handled
        return [("handles", handled)]

    def _serve(self, tick: Callable[[], None]) -> None:
        received = b""
        while not self._closed and viewer.link:
            try:
                *requests, received = (received + self._receive()).split(b"\n")
                for request in requests:
                    self._handle_request(*request.decode().split(" "))
                tick()
            except Exception:  # Nothing that goes wrong here may show on the program's standard error.
                continue

    def _receive(self) -> bytes:
        """What the viewer has sent, after waiting a tick at most."""
        try:
            if identity(self._fd) == self._identity:
                if data := self._socket.recv(2**16):
                    return data
                viewer.link = None
        except BlockingIOError:
            return b""
        except OSError:
            pass
        pause = allocate_lock()
        pause.acquire()
        pause.acquire(timeout=TICK_S)
        return b""

    def _handle_request(self, request: str, *fields: str) -> None:
        key, *rest = (bytes.fromhex(field).decode(errors="surrogatepass") for field in fields)
        if request == "answer":
            from toolwatch.probe.questions import questions

            questions.answer(key, rest[0] if rest else None)
        elif request == "stack":
            from toolwatch.probe.calls import report_stack

            report_stack(key)
        elif request == "caught_up" and (replied := self._replies.pop(int(key), None)):
            replied.release()


def _flush_before_sudden_exits() -> None:
    """These end the program without running its exit handlers."""

    def flushing(real: Callable[..., Any]) -> Callable[..., Any]:
        def leave(*args: Any, **kwargs: Any) -> Any:
            if link := viewer.link:
                link.flush()
            return real(*args, **kwargs)

        return leave

    for name in ("_exit", "execv", "execve"):
        if getattr(os, name).__module__ != "os":  # A forked child has them already.
            replace_in_os(name, flushing)
