"""The watched program's standard streams. What the user redirected stays what it was; the terminal becomes a pty."""

import os
import sys
import threading
from collections import deque
from contextlib import ExitStack, suppress
from typing import NamedTuple

from toolwatch import posix
from toolwatch.protocol.environment import READ_BY_VIEWER, REDIRECTED, RunStreams, identity
from toolwatch.sources.relay.client import Relay
from toolwatch.sources.stdio.covering import Cover, DrawingCover
from toolwatch.sources.stdio.drawing import Drawing

_NAMES = {1: "stdout", 2: "stderr"}
_KEPT_CHARS = 2**16


class Console(NamedTuple):
    """A pty or pipe that the viewer reads."""

    stream: str
    reader: int


class ProgramPty:
    """The program's terminal while the app holds the real one: a `ProgramTerminal`."""

    def __init__(self, master: int, drawing: Drawing) -> None:
        self.cover: Cover = lambda screen, known_only: screen
        self._master, self._drawing = master, drawing
        self._drawn: deque[str] = deque()
        self._size = 0
        self._lock = threading.Lock()

    @property
    def wants_keys(self) -> bool:
        return not (posix.edits_lines(self._master) and posix.echoes(self._master))

    @property
    def has_own_screen(self) -> bool:
        return self._drawing.has_own_screen

    def cover_secrets(self, screen: str, known_only: bool) -> str:
        return self.cover(screen, known_only)

    def keep(self, text: str) -> None:
        with self._lock:
            self._drawn.append(text)
            self._size += len(text)
            while self._size - len(self._drawn[0]) >= _KEPT_CHARS:
                self._size -= len(self._drawn.popleft())

    def take_output(self) -> bytes:
        with self._lock:
            text, self._size = "".join(self._drawn), 0
            self._drawn.clear()
        return text[-_KEPT_CHARS:].replace("\n", "\r\n").encode(errors="replace")

    def send_keys(self, keys: bytes) -> None:
        with suppress(OSError):  # A program that does not read loses them, as on a real terminal.
            os.write(self._master, keys)

    def resize(self, columns: int, rows: int) -> None:
        posix.set_size(self._master, columns, rows)


class ProgramStreams(ExitStack):
    """Made before anything else is opened, so that a standard descriptor that is closed is seen to be."""

    def __init__(self, ui: str, size: tuple[int, int]) -> None:
        super().__init__()
        self.encoding: str = getattr(sys.stdout, "encoding", None) or "utf-8"
        self.replacements: dict[int, int] = {}
        """The descriptors that the program gets in place of the viewer's own 0, 1 and 2."""
        self.consoles: list[Console] = []
        self.for_probes = RunStreams()
        self.drawing = Drawing()
        self.relay: Relay | None = None
        self.pty: ProgramPty | None = None
        self.own_terminal: int | None = None
        """The program's end of `pty`."""
        self._ui, self._size = ui, size
        self._cover: DrawingCover | None = None
        self._open = [fd for fd, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)) if stream is not None]
        terminals = [fd for fd in self._open if os.isatty(fd)]
        self._real_keyboard = 0 in terminals and ui not in ("full", "inline")
        if posix.AVAILABLE and ui != "none":
            self._replace(terminals)
        for fd in self._open:
            file = identity(self.replacements.get(fd, fd))
            if fd in _NAMES:
                self.for_probes.outputs[file] = READ_BY_VIEWER if fd in self.replacements else REDIRECTED
            elif fd in terminals:
                self.for_probes.keyboard, self.for_probes.viewer_answers = file, fd in self.replacements
        self.screen = self._keep(os.dup(2)) if 2 in self.replacements and ui != "json" else None
        """The real terminal, where the program's output would have gone."""
        if posix.AVAILABLE:
            readers = [console.reader for console in self.consoles]
            self.relay = self.enter_context(Relay(readers, self.screen, hangs_up=self.pty is not None))
            self.for_probes.relay = self.relay.address

    def quiet_animations(self) -> dict[str, str]:
        """The variable that stops Rich's live displays, each frame of which would be kept as output."""
        return {"TTY_INTERACTIVE": "0"} if self.screen is not None else {}

    def cover_secrets_with(self, cover: Cover) -> None:
        """Until this is called, nothing that the program draws is passed to the real terminal."""
        self._cover = DrawingCover(cover) if self._real_keyboard and self._ui == "plain" else None
        if self.pty:
            self.pty.cover = cover

    def draw(self, text: str) -> bool:
        """Take text that was meant for the terminal. Returns whether it has reached the real one.

        It does in the plain view, while the program reads the keys itself and so needs its own drawing to be seen.
        Known secrets are covered on the way.
        """
        if self.pty:
            self.pty.keep(text)
        elif self._cover and self.screen is not None and posix.is_read_key_by_key(self.screen):
            with suppress(OSError):
                posix.write_all(self.screen, self._cover.covered(text).encode(self.encoding, "replace"))
            return True
        return False

    def follow_real_size(self) -> None:
        """In the plain view, the program's terminal is as large as the real one."""
        if not self.pty and self.screen is not None:
            with suppress(OSError):
                if (size := tuple(os.get_terminal_size(self.screen))) != self._size:
                    self._size = size[0], size[1]
                    posix.set_size(self.consoles[0].reader, *self._size)

    def close_program_ends(self) -> None:
        """Once the program has its copies. The viewer can then tell when the last of them is closed."""
        for fd in set(self.replacements.values()):
            os.close(fd)
        self.replacements = {}

    def _replace(self, terminals: list[int]) -> None:
        if self._ui == "json":  # Standard output is the viewer's, and all that the program writes travels as events.
            for fd in _NAMES.keys() & self._open:
                self._add_console([fd], self._new_pty(fd) if fd in terminals else os.pipe())
            return
        replaced = [fd for fd in terminals if fd or not self._real_keyboard]
        if 2 in replaced:  # With standard error redirected, the viewer draws nothing on the terminal.
            master, self.own_terminal = ends = self._new_pty(replaced[-1])
            self._add_console(replaced, ends)
            if self._ui in ("full", "inline"):
                self.pty = ProgramPty(master, self.drawing)

    def _new_pty(self, like: int) -> tuple[int, int]:
        return posix.open_pty(like, *self._size)

    def _add_console(self, fds: list[int], ends: tuple[int, int]) -> None:
        reader, writer = ends
        self.consoles.append(Console("stdout" if 1 in fds else "stderr", self._keep(reader)))
        self.replacements.update(dict.fromkeys(fds, writer))

    def _keep(self, fd: int) -> int:
        self.callback(os.close, fd)
        return fd
