"""A probe's requests to the relay, the process that reads the program's output: see `sources/relay`."""

import _socket
import _struct

READ = "read"
"""Read this pty or pipe for the viewer."""
FORWARD = "forward"
"""Read this pipe for the viewer, and copy it to this destination."""
FOLLOW = "follow"
"""Read this file for the viewer as it grows."""
FLUSH = "flush"
"""Pass on all that has been written so far. A file is then followed no further."""

_NO_SIGPIPE = getattr(_socket, "MSG_NOSIGNAL", 0)


def ask(address: str, request: str, key: str, *fds: int) -> bool:
    """Wait until the relay has done it, and return whether it has. The descriptors stay the caller's."""
    rights = [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, _struct.pack(f"{len(fds)}i", *fds))] if fds else []
    try:
        socket = _socket.socket(_socket.AF_UNIX)
        try:
            socket.setblocking(True)
            socket.connect(address)
            socket.sendmsg([f"{request} {key}".encode()], rights, _NO_SIGPIPE)
            return bool(socket.recv(1))
        finally:
            socket.close()
    except OSError as error:
        if error.errno is None:  # Not from the system: a signal handler's `TimeoutError`, meant for the program.
            raise
        return False
