"""Reading the text of a Python traceback, which is all that a recording has of one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_FRAME = re.compile(r'(?P<indent>[ |]*)File "(?P<file>.*)", line (?P<line>\d+), in (?P<function>.+)')
_LIBRARY_FILE = re.compile(r"^<frozen |[/\\](?:site-packages|dist-packages|lib(?:64)?/python3\.\d+t?|Lib)[/\\]")


class TracebackEntry(NamedTuple):
    """A frame with its source lines, or any other line."""

    lines: list[str]
    frame: re.Match[str] | None
    """It has the groups `indent`, `file`, `line` and `function`."""

    @property
    def in_library(self) -> bool:
        return self.frame is not None and _LIBRARY_FILE.search(self.frame["file"]) is not None


def entries_of(traceback: str) -> Iterator[TracebackEntry]:
    entry = None
    for line in traceback.split("\n"):
        if entry and entry.frame and line.startswith(entry.frame["indent"] + " "):
            entry.lines.append(line)
            continue
        if entry:
            yield entry
        entry = TracebackEntry([line], _FRAME.fullmatch(line))
    if entry:
        yield entry


def functions_in(traceback: str) -> set[str]:
    """The functions that the exception passed through."""
    return {entry.frame["function"] for entry in entries_of(traceback) if entry.frame}
