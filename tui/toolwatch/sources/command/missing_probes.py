"""Saying why a Python process could not be watched."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress

from toolwatch.core.events import Sink, StreamEvent, StreamEventType
from toolwatch.sources.program.descendants import ProcessTree

_PYTHON = re.compile(r"(python|pypy)[\d.]*t?", re.IGNORECASE)
_FLAGS = {"I": "ignore PYTHONPATH", "E": "ignore PYTHONPATH", "S": "skip sitecustomize"}
_TICKS_BETWEEN_SEARCHES = 10
_SEARCHES = 10
_UNSUPPORTED = "unsupported-"


class MissingProbes:
    """`folder` is where `boot/sitecustomize.py` leaves a note that it has attached, or why it has not."""

    def __init__(self, folder: str, title: str, pid: int, put: Sink) -> None:
        self._folder, self._title, self._pid, self._put = folder, title, pid, put
        self._said: set[str] = set()
        self._ticks = 0

    def check_command(self, argv: Sequence[str]) -> None:
        if flag := _isolating_flag(argv) or _isolating_flag(_interpreter_of(argv[0])):
            self._say(f"Cannot see inside a Python started with -{flag}, which makes it {_FLAGS[flag]}.")

    def check_subprocess(self, command: str, unprobed: bool) -> None:
        with suppress(ValueError):
            if argv := shlex.split(command):
                self.check_command(argv)
                if unprobed and _python_at(argv) is not None:
                    self._say("Cannot see inside a Python subprocess whose environment or PYTHONPATH a tool replaced.")

    def tick(self) -> None:
        """For the first seconds, look among the command's processes for a reason that no probe has attached."""
        self._ticks += 1
        searches, rest = divmod(self._ticks, _TICKS_BETWEEN_SEARCHES)
        if rest or self._read_notes() or self._said or searches > _SEARCHES:
            return
        for process in ProcessTree([self._pid]).processes:
            with suppress(Exception):  # It has ended, or is another user's.
                self.check_command(process.cmdline())
        if searches == _SEARCHES:
            self.finish()

    def finish(self) -> None:
        if not self._read_notes() and not self._said:
            self._say(
                f"No Python process of {self._title} has reported. toolwatch sees Python 3.11 and later, unless it runs"
                " in a container, with -I, -E or -S, or with PYTHONPATH replaced."
            )

    def _read_notes(self) -> bool:
        """Returns whether any probe has attached."""
        try:
            notes = os.listdir(self._folder)
        except OSError:
            return True
        for note in notes:
            if note.startswith(_UNSUPPORTED):
                version = note.removeprefix(_UNSUPPORTED)
                self._say(f"Cannot see inside Python {version}: toolwatch needs CPython 3.11 or later.")
        return "attached" in notes

    def _say(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            attached = os.path.exists(os.path.join(self._folder, "attached"))
            self._put(
                StreamEvent(StreamEventType.NOTICE, None, text, metadata=None if attached else {"no_probe": True})
            )


def _python_at(argv: Sequence[str]) -> int | None:
    return next((at for at, word in enumerate(argv) if _PYTHON.fullmatch(os.path.basename(word))), None)


def _isolating_flag(argv: Sequence[str]) -> str | None:
    """The first of Python's own options that keeps the probe out."""
    at = _python_at(argv)
    words = iter(() if at is None else argv[at + 1 :])
    for word in words:
        options = re.match(r"-([a-bd-ln-zA-VYZ]*)([cmWX]?)(.*)", word)
        if options is None:
            break
        if flag := next((letter for letter in options[1] if letter in _FLAGS), None):
            return flag
        if options[2] in ("c", "m"):
            break
        if options[2] and not options[3]:
            next(words, None)
    return None


def _interpreter_of(program: str) -> list[str]:
    """The words of a script's `#!` line."""
    with suppress(OSError, ValueError), open(shutil.which(program) or "", "rb") as file:
        if file.read(2) == b"#!":
            return os.fsdecode(file.readline(256)).split()
    return []
