"""Turning the program's reads of the terminal into questions."""

import getpass
import io
import os
import sys
from collections.abc import Callable
from typing import Any

from toolwatch.probe.patches import Patches
from toolwatch.probe.questions import questions

_LONGEST_TYPED_LINE = 2**16


class _Person(io.RawIOBase):
    """Standard input where each read asks. `input()`, `readline()` and prompt libraries all end up here."""

    name = "<stdin>"

    def __init__(self, take_prompt: Callable[[], str], encoding: str) -> None:
        self._take_prompt, self._encoding = take_prompt, encoding
        self._typed = b""

    def readable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return True  # It stands for the terminal, and frameworks withhold tools from a script that has none.

    def fileno(self) -> int:
        return 0

    def readinto(self, buffer: Any) -> int:
        if not self._typed:
            read = None if questions.viewer_answers else self._read_terminal
            answer = questions.ask(self._take_prompt(), read=read)
            self._typed = b"" if answer is None else f"{answer}\n".encode(self._encoding, "replace")
        size = min(len(buffer), len(self._typed))
        buffer[:size], self._typed = self._typed[:size], self._typed[size:]
        return size

    def _read_terminal(self) -> str | None:
        typed = os.read(0, _LONGEST_TYPED_LINE)
        return typed.decode(self._encoding, "replace").removesuffix("\n") if typed else None


def ask_through_questions(take_prompt: Callable[[], str], undo: Patches) -> None:
    """For a standard input that is the terminal. A piped one stays the program's own."""
    encoding = getattr(sys.stdin, "encoding", None) or "utf-8"
    person = io.TextIOWrapper(_Person(take_prompt, encoding), encoding)
    undo.set(sys, "stdin", person)
    undo.set(sys, "__stdin__", person)
    if questions.viewer_answers:
        undo.set(getpass, "getpass", _ask_secret)


def withhold_keys(undo: Patches) -> None:
    """Give subprocesses an empty standard input, or they would take the viewer's keys."""
    real = os.dup(0)
    undo.callback(os.close, real)
    undo.callback(os.dup2, real, 0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)


def _ask_secret(prompt: str = "Password: ", stream: object = None, **_: object) -> str:
    answer = questions.ask(prompt, "secret")
    if answer is None:
        raise EOFError
    return answer
