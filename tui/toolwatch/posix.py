"""Every call that only POSIX systems have. Importing this module, and plain mode without it, work anywhere."""

import os
import select
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

AVAILABLE = os.name == "posix"


def signals(*names: str) -> list[signal.Signals]:
    """Those of the named signals that this system has."""
    return [getattr(signal, name) for name in names if hasattr(signal, name)]


def signal_name(number: int) -> str:
    return signal.Signals(number).name if number in set(signal.Signals) else f"signal {number}"


def in_forked_children(action: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=action)


def polled_pipe() -> tuple[int, int]:
    """A pipe whose reading end never blocks."""
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    return reader, writer


def wait_readable(fd: int, seconds: float) -> None:
    select.select([fd], [], [], seconds)


def write_all(fd: int, data: bytes) -> None:
    """Write every byte, also where another program has left a shared descriptor non-blocking."""
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(fd, rest) :]
        except BlockingIOError:
            select.select([], [fd], [])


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


def spawn_in_own_group(argv: Sequence[str], keep: Sequence[int], **streams: Any) -> "subprocess.Popen[bytes]":
    """A child that the terminal's signals do not reach and that cannot open the terminal to take its keys."""
    return subprocess.Popen(argv, pass_fds=keep, start_new_session=True, **streams)


def pass_on_for_good(pipe: int, to: int | None) -> None:
    """Have a pipe copied to a descriptor, or to nowhere, until its last writer closes it, even if we exit first."""
    os.set_blocking(pipe, True)
    with suppress(OSError):
        subprocess.run(
            ["/bin/sh", "-c", "exec 3<&0; cat <&3 &"],
            stdin=pipe,
            stdout=subprocess.DEVNULL if to is None else to,
            stderr=subprocess.DEVNULL,
        )


def signal_group(leader: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


def kill_group(leader: int) -> None:
    signal_group(leader, signal.SIGKILL)
