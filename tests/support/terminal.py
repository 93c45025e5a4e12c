"""The installed command on a real pseudo-terminal, with an emulator to read its screen."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

import pyte

COMMAND = str(Path(sys.executable).with_name("toolwatch"))
_PATIENCE_S = 40
# Makes the terminal the controlling one, as a shell does, and then becomes the program.
_LOGIN = """
import fcntl, os, signal, sys, termios
fcntl.ioctl(2, termios.TIOCSCTTY)
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):  # Ignored if the tests run in the background.
    signal.signal(number, signal.SIG_DFL)
os.execvp(sys.argv[1], sys.argv[1:])
"""


def environment(**changes):
    usual = {name: value for name, value in os.environ.items() if name != "CI"}
    return usual | {"TERM": "xterm-256color", "LANG": "C.UTF-8", "LC_ALL": "C.UTF-8"} | changes


class _Screen(pyte.Screen):
    def select_graphic_rendition(self, *attributes, private=False):
        super().select_graphic_rendition(*attributes)


class Terminal:
    """`raw` is every byte that the program has sent to it."""

    def __init__(self, argv, *, size=(120, 40), env=None, cwd=None, **streams):
        self._master, self._slave = os.openpty()
        self.screen = _Screen(*size)
        self._emulator = pyte.ByteStream(self.screen)
        self.raw = b""
        self.resize(*size)
        self.modes_before = termios.tcgetattr(self._slave)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self._slave) | streams
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", _LOGIN, *map(str, argv)],
            env=environment(**env or {}),
            cwd=cwd,
            start_new_session=True,
            **streams,
        )

    @property
    def text(self):
        return "\n".join("".join(row[x].data for x in range(self.screen.columns)) for row in self._rows())

    @property
    def scrollback(self):
        """What was written after the full screen was left."""
        return self.raw.rpartition(b"\x1b[?1049l")[2].decode(errors="replace").replace("\r\n", "\n")

    @property
    def is_restored(self):
        pairs = [(b"\x1b[?1049h", b"\x1b[?1049l"), (b"\x1b[?25l", b"\x1b[?25h"), (b"\x1b[?1003h", b"\x1b[?1003l")]
        undone = all(self.raw.rfind(on) <= self.raw.rfind(off) for on, off in pairs)
        return undone and termios.tcgetattr(self._slave) == self.modes_before

    def press(self, keys):
        os.write(self._master, keys.encode())

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def stop_reading(self):
        """As Ctrl-S does: every write to the terminal blocks."""
        termios.tcflow(self._slave, termios.TCOOFF)

    def stop_emulating(self):
        """For megabytes of output, on which the emulator is slow."""
        self._emulator = None

    def read_again(self):
        termios.tcflow(self._slave, termios.TCOON)

    def until(self, condition):
        deadline = time.monotonic() + _PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline, f"Still waiting. The screen:\n{self.text}"
            self._read(0.05)

    def shows(self, *texts):
        self.until(lambda: all(text in self.text for text in texts))

    def exit_code(self):
        """An end by SIGINT is 130, as in a shell."""
        self.until(lambda: self.process.poll() is not None)
        while self._read(0):
            pass
        return 130 if self.process.returncode == -signal.SIGINT else self.process.returncode

    def close(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self._master)
        os.close(self._slave)

    def _rows(self):
        return [self.screen.buffer[y] for y in range(self.screen.lines)]

    def _read(self, seconds):
        if not select.select([self._master], [], [], seconds)[0]:
            return False
        data = os.read(self._master, 2**16)
        self.raw += data
        if self._emulator:
            self._emulator.feed(data)
        return True
