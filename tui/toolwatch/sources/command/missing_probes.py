"""Saying why a Python process could not be watched."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress

from toolwatch.protocol.environment import BOOT_FOLDER
from toolwatch.protocol.events import Sink, StreamEvent, StreamEventType
from toolwatch.protocol.payloads import NoticeMetadata
from toolwatch.sources.process_tree import ProcessTree

_PYTHON = re.compile(r"(python|pypy)[\d.]*t?", re.IGNORECASE)
_FLAGS = {"I": "ignore PYTHONPATH", "E": "ignore PYTHONPATH", "S": "skip sitecustomize"}
_SET_VARIABLES = ("env", "sh", "bash", "dash", "zsh")
_TICKS_BETWEEN_SEARCHES = 10
_SEARCHES = 10
_LATER_SEARCHES_APART = 4
_REPLACED = "Cannot see inside a Python whose environment or PYTHONPATH was replaced."
_REPLACES_PATH = re.compile(r"""(?:^|[\s;&|(])PYTHONPATH=(?!\S*\$\{?PYTHONPATH)\S*\s[^;&|]*\bpython""")
_TRY_PROXY = "To hear the model requests of a program in any language, add --proxy."
_UNSUPPORTED = "unsupported-"


class MissingProbes:
    """`folder` is where `boot/sitecustomize.py` leaves a note that it has attached, or why it has not."""

    def __init__(self, folder: str, title: str, pid: int, put: Sink, has_proxy: bool = False) -> None:
        self._folder, self._title, self._pid, self._put = folder, title, pid, put
        self._has_proxy = has_proxy
        self._said: set[str] = set()
        self._ticks = 0

    def check_command(self, argv: Sequence[str]) -> None:
        if flag := _isolating_flag(argv) or _isolating_flag(_interpreter_of(argv[0])):
            self._say(f"Cannot see inside a Python started with -{flag}, which makes it {_FLAGS[flag]}.")
        # Such a process may end too soon for a search to find it.
        if os.path.basename(argv[0]) in _SET_VARIABLES and _REPLACES_PATH.search(" ".join(argv)):
            self._say(_REPLACED)

    def check_subprocess(self, command: str, unprobed: bool) -> None:
        with suppress(ValueError):
            if argv := shlex.split(command):
                self.check_command(argv)
                if unprobed and _python_at(argv) is not None:
                    self._say(_REPLACED)

    def tick(self) -> None:
        """Look among the command's processes for one that no probe can attach to: often at first, then seldom."""
        self._ticks += 1
        searches, rest = divmod(self._ticks, _TICKS_BETWEEN_SEARCHES)
        if rest or (searches > _SEARCHES and searches % _LATER_SEARCHES_APART):
            return
        attached = self._read_notes()
        for process in ProcessTree([self._pid]).processes:
            with suppress(Exception):  # It has ended, or is another user's.
                argv = process.cmdline()
                if not attached:  # Later it would mostly find the Pythons that installers start to query them.
                    self.check_command(argv)
                if _python_at(argv) == 0 and not _isolating_flag(argv) and _lacks_probe(process.environ()):
                    self._say(_REPLACED)
        if searches == _SEARCHES and not self._has_proxy:  # A first request may yet come through the proxy.
            self.finish(proxy_was_used=False)

    def finish(self, proxy_was_used: bool) -> None:
        if self._read_notes() or proxy_was_used:
            return
        silence = f"No Python process of {self._title} has reported"
        if self._has_proxy:
            self._say(
                f"{silence}, and nothing came through the proxy. The program may set its model's address in code."
            )
        elif not self._said:
            self._say(
                f"{silence}. toolwatch sees Python 3.11 and later, unless it runs in a container, with -I, -E or -S,"
                " or with PYTHONPATH replaced."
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
            about = None if attached else NoticeMetadata(no_probe=True)
            if not attached and not self._has_proxy:
                text = f"{text} {_TRY_PROXY}"
            self._put(StreamEvent(StreamEventType.NOTICE, None, text, metadata=about))


def _lacks_probe(variables: dict[str, str]) -> bool:
    """A process that is ending has no variables at all."""
    return bool(variables) and BOOT_FOLDER not in variables.get("PYTHONPATH", "").split(os.pathsep)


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
