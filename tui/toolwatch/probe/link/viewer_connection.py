"""A process's journal and socket, and the thread that receives the viewer's messages."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import _struct
import os
import sys
from _thread import RLock
from itertools import count
from time import perf_counter

from toolwatch.probe.link import own_threads
from toolwatch.probe.link.controls import obey
from toolwatch.probe.link.own_threads import held_lock
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol import HEARTBEAT_NAME
from toolwatch.protocol.controls import CaughtUp, decode_control
from toolwatch.protocol.environment import identity
from toolwatch.protocol.journal import JournalWriter, new_memory

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _thread import LockType
    from collections.abc import Callable

_RECEIVE_S = 0.1
_PAUSE_S = 0.001
_STOPPED_AFTER_S = 1.0
_LONGEST_WAIT_S = 5.0
"""For a reply, and for the first heartbeat of a viewer that is still starting."""
_LOWEST_FD = 48
_NO_SIGPIPE = getattr(_socket, "MSG_NOSIGNAL", 0)


class ViewerConnection:
    """Once the viewer is gone, it sets `viewer.link` to `None`, and the process runs on unwatched."""

    def __init__(self, path: str, name: str) -> None:
        self._path, self._name = path, name
        self._heartbeat = f"{path.rpartition('/')[0]}/{HEARTBEAT_NAME}"
        self._last_beat, self._last_beat_seen = 0, perf_counter()
        self._numbers = count(1)
        self._replies: dict[int, LockType] = {}
        self._reconnecting = RLock()
        self._first_listen = iter([True])
        self.is_listening = self._closed = False
        with _HighDescriptors():
            memory = new_memory()
            try:
                self.journal = JournalWriter(memory, self._wait_for_viewer)
                self._connect([(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, _struct.pack("i", memory))])
            finally:
                os.close(memory)

    def wake_viewer(self) -> None:
        """Have the viewer read the journal now. Otherwise it looks every few hundredths of a second."""
        try:
            self._own_socket().send(b"\n", _socket.MSG_DONTWAIT | _NO_SIGPIPE)
        except OSError as error:
            if error.errno is None:  # Not from the system: a signal handler's `TimeoutError`.
                raise
            if isinstance(error, ConnectionError | FileNotFoundError):
                viewer.link = None

    def listen(self) -> bool:
        """Returns whether the viewer's messages will be received."""
        if not next(self._first_listen, False):
            return True
        # The thread inherits this mask, so it never takes a signal that the program has blocked or waits for.
        mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals())
        try:
            own_threads.start(self._receive_controls)
            self.is_listening = True
        except RuntimeError:  # The interpreter is shutting down, or there are no threads to be had.
            self._first_listen = iter([True])
        finally:
            _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)
        return self.is_listening

    def wait_for_reply(self, ask: Callable[[int], None]) -> None:
        number, give_up_at = next(self._numbers), perf_counter() + _LONGEST_WAIT_S
        replied = self._replies[number] = held_lock()
        ask(number)
        self.listen()
        self.wake_viewer()
        while self.is_listening and self._is_viewer_running() and perf_counter() < give_up_at:
            if replied.acquire(timeout=_RECEIVE_S):
                break
        self._replies.pop(number, None)

    def before_fork(self) -> None:
        """Python 3.12 warns of a fork in a process with threads. Ours is safe, and no reason to warn."""
        warnings = sys.modules.get("warnings")
        if sys.version_info >= (3, 12) and warnings and self.is_listening and len(sys._current_frames()) == 2:
            warnings.filterwarnings("ignore", r"This process \(pid=\d+\) is multi-threaded", DeprecationWarning)

    def stop_listening(self) -> None:
        """Not for a forked child, which shares the socket with its parent."""
        self._closed = True
        if self.is_listening and identity(self._fd) == self._identity:
            try:  # noqa: SIM105 (`contextlib` is slow to import)
                self._socket.shutdown(_socket.SHUT_RD)  # It wakes the thread.
            except OSError:
                pass
        own_threads.join_all()

    def close(self) -> None:
        self._closed = True
        if identity(self._fd) == self._identity:
            self._socket.close()
        else:
            self._socket.detach()

    def _connect(self, rights: list[tuple[int, int, bytes]]) -> None:
        socket = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        try:
            socket.setblocking(True)
            socket.setsockopt(_socket.SOL_SOCKET, _socket.SO_RCVTIMEO, _struct.pack("ll", 0, int(_RECEIVE_S * 1e6)))
            socket.connect(self._path)
            socket.sendmsg([f"{self._name}\n".encode()], rights, _NO_SIGPIPE)
        except OSError:
            socket.close()
            raise
        self._socket, self._fd, self._identity = socket, socket.fileno(), identity(socket.fileno())

    def _own_socket(self) -> _socket.socket:
        """A new one, if the program has closed descriptors that it did not open. The journal is unharmed by that."""
        if identity(self._fd) != self._identity:
            with self._reconnecting, _HighDescriptors():
                if identity(self._fd) != self._identity and not self._closed:
                    self._socket.detach()
                    self._connect([])
        return self._socket

    def _wait_for_viewer(self, is_full: bool, earlier_waits: int) -> bool:
        """A slow viewer slows a flood down. A stopped one does not, as long as there is room."""
        self.wake_viewer()
        if viewer.link is None or not (is_full or self._is_viewer_running()):
            return False
        held_lock().acquire(timeout=_PAUSE_S * 2 ** min(earlier_waits, 4))
        return True

    def _is_viewer_running(self) -> bool:
        try:
            beat = os.stat(self._heartbeat).st_mtime_ns
        except OSError as error:
            if error.errno is None:
                raise
            beat = 0
        if beat != self._last_beat:
            self._last_beat, self._last_beat_seen = beat, perf_counter()
        patience = _STOPPED_AFTER_S if beat else _LONGEST_WAIT_S
        return viewer.link is not None and perf_counter() - self._last_beat_seen < patience

    def _receive_controls(self) -> None:
        socket, unfinished = self._socket, bytearray()
        while not self._closed and viewer.link:
            try:
                if self._own_socket() is not socket:  # The viewer sends a message that was cut again, whole.
                    socket, unfinished = self._socket, bytearray()
                data = socket.recv(2**18)
                if not data:
                    viewer.link = None
                unfinished += data
                if not data.endswith(b"\n"):
                    self.wake_viewer()  # It has more to send.
                if b"\n" in data:
                    *lines, unfinished = unfinished.split(b"\n")
                    for line in lines:
                        self._take(bytes(line))
            except BlockingIOError:
                continue
            except (ConnectionError, FileNotFoundError):
                viewer.link = None
            except Exception:  # Nothing that goes wrong here may show on the program's standard error.
                held_lock().acquire(timeout=_RECEIVE_S)

    def _take(self, line: bytes) -> None:
        message = decode_control(line)
        if not isinstance(message, CaughtUp):
            obey(message)
        elif replied := self._replies.pop(message.number, None):
            replied.release()


class _HighDescriptors:
    """Descriptors that are opened inside get high numbers, so the program gets the ones that it would unwatched."""

    def __enter__(self) -> None:
        lowest = min(_LOWEST_FD, os.sysconf("SC_OPEN_MAX") // 2)
        self._fillers = [os.open("/dev/null", os.O_RDONLY)]
        try:
            while self._fillers[-1] < lowest - 1:
                self._fillers.append(os.dup(self._fillers[0]))
        except BaseException:
            self.__exit__()
            raise
        if self._fillers[-1] >= lowest:
            os.close(self._fillers.pop())

    def __exit__(self, *exception: object) -> None:
        for fd in self._fillers:
            os.close(fd)
