"""Turning the program's reads of a line from the terminal into questions.

A program that has switched line editing off, to read the keys itself, is left alone.
"""

from __future__ import annotations

import builtins
import os
import select
import sys

from toolwatch.probe.hooking.attributes import replace
from toolwatch.probe.hooking.own_frames import hide_own_frame
from toolwatch.probe.link.questions import questions
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol.environment import RunStreams, identity

try:
    import termios
except ImportError:
    _HAS_TERMIOS = False
else:
    _HAS_TERMIOS = True

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_LONGEST_TYPED_LINE = 2**16


class TerminalInput:
    def __init__(self, streams: RunStreams, undo: list[Callable[[], None]]) -> None:
        self._streams, self._undo = streams, undo
        self._typed = b""

    def tap_standard_input(self) -> None:
        """`readline()`, `read()` and iteration all end in the raw file's two methods."""
        self._stdin = sys.stdin
        raw = getattr(getattr(sys.stdin, "buffer", None), "raw", None)
        if raw is None or not self._is_keyboard():
            return
        self._encoding, self._readinto, self._input = sys.stdin.encoding, raw.readinto, builtins.input
        self._undo.append(replace(raw, "readinto", self._read_line_into))
        self._undo.append(replace(raw, "readall", self._read_all))
        self._undo.append(replace(builtins, "input", self.input))

    def tap_getpass(self) -> None:
        module = sys.modules["getpass"]
        real = getattr(module, "getpass", None)
        if real is None:  # A module of the program's own by that name.
            return

        def getpass(prompt: str = "Password: ", *args: Any, **kwargs: Any) -> str:
            in_viewer = self._streams.viewer_answers and viewer.watching
            answer = questions.ask(prompt, "secret", None if in_viewer else lambda: real(prompt, *args, **kwargs))
            if answer is None:
                raise EOFError
            return answer

        self._undo.append(replace(module, "getpass", getpass))

    def input(self, prompt: object = "", /) -> str:
        """Between two terminals the built-in one reads in C, past `sys.stdin`."""
        try:
            if not (sys.stdin is self._stdin and self._is_keyboard() and os.isatty(1)):
                return self._input(prompt)
            if not self._streams.viewer_answers:
                return questions.ask(str(prompt), read=lambda: self._input(prompt)) or ""
            print(prompt, end="", flush=True)
            if line := sys.stdin.readline():
                return line.removesuffix("\n")
            raise EOFError
        except BaseException as error:
            hide_own_frame(error)
            raise

    def _is_keyboard(self) -> bool:
        return viewer.watching and self._streams.keyboard is not None and identity(0) == self._streams.keyboard

    def _read_line_into(self, buffer: Any) -> Any:
        if not self._typed:
            if not (self._is_keyboard() and _would_wait_for_a_line()):
                return self._readinto(buffer)
            if self._streams.viewer_answers:
                answer = questions.ask("")
                self._typed = b"" if answer is None else f"{answer}\n".encode(self._encoding, "replace")
            else:
                questions.ask("", read=self._read_terminal)
        size = min(len(buffer), len(self._typed))
        buffer[:size], self._typed = self._typed[:size], self._typed[size:]
        return size

    def _read_terminal(self) -> str | None:
        self._typed = os.read(0, _LONGEST_TYPED_LINE)
        return self._typed.decode(self._encoding, "replace") or None

    def _read_all(self) -> bytes:
        buffer, lines = bytearray(_LONGEST_TYPED_LINE), []
        while size := self._read_line_into(buffer):
            lines.append(buffer[:size])
        return b"".join(lines)


def _would_wait_for_a_line() -> bool:
    if not _HAS_TERMIOS:
        return True
    edits_lines = termios.tcgetattr(0)[3] & termios.ICANON
    return bool(edits_lines and os.get_blocking(0) and not select.select([0], [], [], 0)[0])
