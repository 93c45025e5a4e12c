"""A program on a real 120×40 pseudo-terminal, in a folder of its own."""

import fcntl
import json
import os
import select
import struct
import subprocess
import sys
import tempfile
import termios
from pathlib import Path
from time import perf_counter
from typing import Any, Self

MODES = {"thread": [], "--record": ["--record", "run.jsonl"], "--isolate": ["--isolate"]}

_PATIENCE_S = 300


def environment() -> dict[str, str]:
    root = str(Path(__file__).parents[1])
    usual = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return usual | {"TERM": "xterm-256color", "COLORTERM": "truecolor", "CI": "", "PYTHONPATH": root}


class Terminal:
    """Reads the screen as fast as it comes, but only while one of its methods waits."""

    def __init__(self, *python_arguments: str) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._master, self._slave = os.openpty()
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        self._unread = b""
        self.started = perf_counter()
        self.process = subprocess.Popen(
            [sys.executable, *python_arguments],
            cwd=self._folder.name,
            env=environment(),
            **dict.fromkeys(("stdin", "stdout", "stderr"), self._slave),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self._slave)
        self._folder.cleanup()

    def press(self, keys: str) -> float:
        """Returns the time. What was drawn before is forgotten."""
        while self._read(0):
            pass
        self._unread = b""
        os.write(self._master, keys.encode())
        return perf_counter()

    def shows(self, text: str) -> float:
        """Wait until `text` is drawn, and return the time."""
        while text.encode() not in self._unread:
            assert self._read(0.05) or self._alive(), f"It ended without showing {text!r}: {self._unread[-2000:]!r}"
        return perf_counter()

    def watch_for(self, seconds: float) -> None:
        until = perf_counter() + seconds
        while (left := until - perf_counter()) > 0:
            self._read(left)

    def exits(self, code: int = 0) -> float:
        while self._read(0.01) or self._alive():
            pass
        assert self.process.returncode == code, f"Exit code {self.process.returncode}: {self._unread[-2000:]!r}"
        return perf_counter()

    def findings(self, name: str) -> Any:
        return json.loads(Path(self._folder.name, f"{name}.json").read_text())

    def _alive(self) -> bool:
        assert perf_counter() - self.started < _PATIENCE_S, "It hangs."
        return self.process.poll() is None

    def _read(self, seconds: float) -> bool:
        ready = bool(select.select([self._master], [], [], seconds)[0])
        if ready:
            self._unread = self._unread[-(2**16) :] + os.read(self._master, 2**16)
        return ready


def unwatched(program: str, *arguments: object) -> Terminal:
    return Terminal("-m", f"benchmarks.programs.{program}", *map(str, arguments))


def watched(mode: str, program: str, *arguments: object, stay: bool = False) -> Terminal:
    """`toolwatch run` at its defaults, except that it does not wait for `q` unless it is to `stay`."""
    options = MODES[mode] + ["--exit-when-done"] * (not stay)
    return unwatched("command", "run", *options, "-m", f"benchmarks.programs.{program}", *arguments)


def checked(terminal: Terminal) -> Any:
    """The work's findings, once the viewer is known to have seen every call end at 100% and shed nothing."""
    terminal.exits()
    work, viewer = terminal.findings("work"), terminal.findings("viewer")
    expected = {"done": work["calls"], "progress": work["events"], "fractions": [1.0], "shed": 0}
    assert viewer.items() >= expected.items(), f"The viewer saw {viewer}, not {expected}."
    return work | {"peak_mb": viewer["peak_mb"]}
