"""Every call that only POSIX systems have. Importing this module, and plain mode without it, work anywhere."""

import os
import selectors
import signal
from collections.abc import Callable
from contextlib import suppress

AVAILABLE = os.name == "posix"

_OPEN_FILES = 10_240
_LONGEST_FOLDER = 70  # A socket's whole path may have about 100 bytes.


def signals(*names: str) -> list[signal.Signals]:
    """Those of the named signals that this system has."""
    return [getattr(signal, name) for name in names if hasattr(signal, name)]


def signal_name(number: int) -> str:
    return signal.Signals(number).name if number in set(signal.Signals) else f"signal {number}"


def write_all(fd: int, data: bytes) -> None:
    """Write every byte, also where another program has left a shared descriptor non-blocking."""
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(fd, rest) :]
        except BlockingIOError:
            _wait_until_writable(fd)


def _wait_until_writable(fd: int) -> None:
    with selectors.DefaultSelector() as selector:
        selector.register(fd, selectors.EVENT_WRITE)
        selector.select()


def flush_c_streams() -> None:
    """Push out what C libraries have printed and still hold."""
    if AVAILABLE:
        import ctypes

        ctypes.CDLL(None).fflush(None)


def open_keyboard(screen: int) -> int | None:
    """A private descriptor for the keys of the terminal that `screen` is, whatever standard input is."""
    if os.isatty(0):
        return os.dup(0)
    with suppress(OSError):
        return os.open(os.ttyname(screen), os.O_RDONLY | os.O_NOCTTY)
    return None


def remember_modes(fd: int) -> Callable[[], None]:
    """A function that puts the terminal's modes back as they are now."""
    import termios

    modes = termios.tcgetattr(fd)

    def restore() -> None:
        with suppress(termios.error):
            termios.tcsetattr(fd, termios.TCSANOW, modes)

    return restore


def open_pty(like: int, columns: int, rows: int) -> tuple[int, int]:
    """The master and slave of a new pseudo-terminal, with the modes of the terminal `like`."""
    import termios

    master, slave = os.openpty()
    if edits_lines(like):
        termios.tcsetattr(slave, termios.TCSANOW, termios.tcgetattr(like))
    set_size(slave, columns, rows)
    return master, slave


def set_size(terminal: int, columns: int, rows: int) -> None:
    import termios

    with suppress(termios.error):
        termios.tcsetwinsize(terminal, (rows, columns))


def edits_lines(terminal: int) -> bool:
    return _has_local_mode(terminal, "ICANON")


def echoes(terminal: int) -> bool:
    return _has_local_mode(terminal, "ECHO")


def _has_local_mode(terminal: int, name: str) -> bool:
    import termios

    try:
        return bool(termios.tcgetattr(terminal)[3] & getattr(termios, name))
    except termios.error:
        return True


def is_read_key_by_key(terminal: int) -> bool:
    """By our own job, that is. While the job is in the background, the modes are the shell's."""
    with suppress(OSError):
        return not edits_lines(terminal) and os.tcgetpgrp(terminal) == os.getpgrp()
    return False


def is_in_foreground() -> bool:
    """Whether Ctrl-C on the terminal reaches this process's group."""
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def lead_session(terminal: int) -> None:
    import fcntl
    import termios

    os.setsid()
    fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)


def move_to_foreground(terminal: int) -> None:
    before = signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    os.tcsetpgrp(terminal, os.getpgrp())
    signal.signal(signal.SIGTTOU, before)


def close_all_but(*kept: int) -> None:
    for fd in set(map(int, os.listdir("/dev/fd"))) - set(kept):
        with suppress(OSError):
            os.close(fd)


def raise_open_file_limit() -> None:
    """The viewer holds descriptors for every process of a command, and macOS allows only 256 by default."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def folder_for_sockets() -> str:
    """A new private folder."""
    import tempfile

    too_long = len(os.fsencode(tempfile.gettempdir())) > _LONGEST_FOLDER
    return tempfile.mkdtemp(prefix="toolwatch-", dir="/tmp" if too_long else None)


def reopen_for_reading(fd: int) -> int:
    """Exchange a file's descriptor for one that can read it. If the file cannot be opened, this is `fd` itself."""
    import fcntl

    with suppress(OSError):
        get_path = getattr(fcntl, "F_GETPATH", None)  # macOS has this in place of /proc.
        path = fcntl.fcntl(fd, get_path, bytes(1024)).rstrip(b"\0") if get_path else f"/proc/self/fd/{fd}"
        reader = os.open(path, os.O_RDONLY)
        os.close(fd)
        return reader
    return fd


def signal_group(leader: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)
