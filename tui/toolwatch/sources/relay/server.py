"""The relay's own process. `Relay` in `client.py` starts it."""

import os
import socket
import threading
from contextlib import suppress
from functools import partial

from toolwatch import posix
from toolwatch.probe.link import relay
from toolwatch.sources.relay.backlog import Backlog
from toolwatch.sources.relay.feeds import LogFile, RelayedStream
from toolwatch.sources.relay.messages import CATCH_UP, CAUGHT_UP, LEAVE


def main(viewer: int, listener: int, screen: int, hangs_up: int, *consoles: int) -> None:
    """Each argument is a descriptor, but for `hangs_up`: whether to close the consoles if the viewer is killed."""
    posix.raise_open_file_limit()
    server = _Server(socket.socket(fileno=viewer), screen)
    streams = [server.add_console(fd) for fd in consoles]
    probes = socket.socket(fileno=listener)
    threading.Thread(target=server.serve_probes, args=(probes,), daemon=True).start()
    if not server.serve_viewer() and hangs_up:
        for stream in streams:
            stream.end()
    import shutil  # Only now, since the program's first output waits for this process to start.

    shutil.rmtree(os.path.dirname(probes.getsockname()), ignore_errors=True)
    # Python now waits for the threads of the streams, and so for the last process in the background.


class _Server:
    def __init__(self, viewer: socket.socket, screen: int) -> None:
        self._viewer, self._screen = viewer, screen
        self._backlog = Backlog(viewer)
        self._feeds: dict[str, RelayedStream | LogFile] = {}
        self._has_viewer = True

    def add_console(self, fd: int) -> RelayedStream:
        key = str(fd)
        self._start(key, stream := RelayedStream(fd, partial(self._show, key), None))
        return stream

    def serve_viewer(self) -> bool:
        """Returns, once the viewer has gone, whether it left in good order."""
        request = b""
        with suppress(OSError):
            while (request := self._viewer.recv(1)) == CATCH_UP:
                for feed in list(self._feeds.values()):
                    if isinstance(feed, RelayedStream) and feed.destination is None:  # The probe sees to the others.
                        feed.catch_up()
                self._backlog.add(CAUGHT_UP, b"")
        self._has_viewer = False
        self._backlog.close()
        return request == LEAVE

    def serve_probes(self, listener: socket.socket) -> None:
        while True:
            with suppress(OSError, RuntimeError):  # Out of descriptors or threads.
                threading.Thread(target=self._answer, args=(listener.accept()[0],), daemon=False).start()

    def _answer(self, probe: socket.socket) -> None:
        """A probe that gets no answer lets its subprocess write where it would unwatched."""
        with probe, suppress(OSError, ValueError, IndexError, RuntimeError):
            message, fds, _, _ = socket.recv_fds(probe, 2**10, 2)
            request, key = message.decode().split()
            feed, report = self._feeds.get(key), partial(self._backlog.add, key)
            if request == relay.READ:
                self._start(key, RelayedStream(fds[0], partial(self._show, key), None))
            elif request == relay.FORWARD:
                self._start(key, RelayedStream(fds[0], report, fds[1]))
            elif request == relay.FOLLOW:
                self._start(key, LogFile(fds[0], report))
            elif isinstance(feed, RelayedStream):
                feed.catch_up()
            elif feed:
                feed.end()
            probe.send(b"\n")

    def _start(self, key: str, feed: RelayedStream | LogFile) -> None:
        def run() -> None:
            feed.run()
            feed.end()  # This waits for a thread that is ending it.
            del self._feeds[key]

        self._feeds[key] = feed
        threading.Thread(target=run, daemon=isinstance(feed, LogFile)).start()

    def _show(self, key: str, data: bytes) -> None:
        """Take what was meant for the terminal."""
        if self._has_viewer:
            self._backlog.add(key, data)
        else:
            with suppress(OSError):
                posix.write_all(self._screen, data)
