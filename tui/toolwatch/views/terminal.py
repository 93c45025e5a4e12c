"""The viewer's private hold on standard error, which stays good while the program's streams point elsewhere."""

import codecs
import os
import stat
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Self

from toolwatch import posix
from toolwatch.views.wording.glyphs import encode_for_screen


class Terminal(ExitStack):
    """A writable text file. Once a write fails, as on a closed pipe, the rest are dropped in silence."""

    def __enter__(self) -> Self:
        stream = sys.stderr
        self.encoding = codecs.lookup(getattr(stream, "encoding", None) or "utf-8").name
        self.keyboard: int | None = None
        self.restore_modes: Callable[[], None] = lambda: None
        self._broken = stream is None
        self._write_substitute = getattr(stream, "write", print)
        self._fd: int | None = None
        with suppress(AttributeError, ValueError, OSError):
            stream.flush()
            self._fd = os.dup(stream.fileno())
            self.callback(os.close, self._fd)
            self.callback(setattr, self, "_broken", True)
        self._is_terminal = self._fd is not None and os.isatty(self._fd)
        return self

    def take_keyboard(self) -> bool:
        """Open the terminal's keys for the viewer. False if there are none to open."""
        if posix.AVAILABLE and self._is_terminal and (keyboard := posix.open_keyboard(self.fileno())) is not None:
            self.keyboard, self.restore_modes = keyboard, posix.remember_modes(keyboard)
            self.callback(os.close, keyboard)
        return self.keyboard is not None

    def read_line(self) -> str | None:
        with suppress(OSError):
            if self.keyboard is not None and (typed := os.read(self.keyboard, 2**16)):
                return typed.decode(self.encoding, "replace").removesuffix("\n")
        return None

    def size(self) -> tuple[int, int]:
        try:
            columns, rows = os.get_terminal_size(self.fileno())
        except OSError:
            columns, rows = 0, 0
        return columns or 80, rows or 24

    def shares_file_with_stdout(self) -> bool:
        with suppress(OSError):
            return os.path.samestat(os.fstat(1), os.fstat(self.fileno()))
        return False

    def isatty(self) -> bool:
        return self._is_terminal

    def fileno(self) -> int:
        return -1 if self._fd is None else self._fd

    def write(self, text: str) -> None:
        if self._broken:
            return
        data = encode_for_screen(text, self.encoding)
        try:
            if self._fd is None:
                self._write_substitute(data.decode(self.encoding))
            else:
                posix.write_all(self._fd, data)
        except (OSError, ValueError):
            self._broken = True

    def write_lines(self, lines: list[str]) -> None:
        if lines:
            self.write("\n".join(lines) + "\n")

    def flush(self) -> None:
        """Nothing is buffered."""


def stdout_is_piped() -> bool:
    with suppress(OSError):
        return stat.S_ISFIFO(os.fstat(1).st_mode)
    return False
