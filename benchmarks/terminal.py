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
from collections import Counter
from pathlib import Path
from time import perf_counter
from typing import Any, Self

import msgspec

TOOLWATCH = str(Path(sys.executable).with_name("toolwatch"))
_PATIENCE_S = 600


def environment(folder: str) -> dict[str, str]:
    usual = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "TOOLWATCH"))}
    return usual | {
        "TERM": "xterm-256color",
        "COLORTERM": "truecolor",
        "CI": "",
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "TOOLWATCH_HISTORY_DIR": os.path.join(folder, "history"),
        "DO_NOT_TRACK": "1",
        "LANGSMITH_TRACING": "false",
        "NO_PROXY": "127.0.0.1",
    }


class Terminal:
    """Reads the screen as fast as it comes, but only while one of its methods waits."""

    def __init__(self, *argv: object) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._master, self._slave = os.openpty()
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        self._unread = b""
        self.usage: Any = None
        """The `rusage` of the process and its children, once it has ended."""
        self.started = perf_counter()
        self._process = subprocess.Popen(
            list(map(str, argv)),
            cwd=self._folder.name,
            env=environment(self._folder.name),
            **dict.fromkeys(("stdin", "stdout", "stderr"), self._slave),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._process.terminate()
        while self._read(0.01) or self._is_alive():
            pass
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
            assert self._read(0.05) or self._is_alive(), f"It ended without showing {text!r}: {self._unread[-2000:]!r}"
        return perf_counter()

    def watch_for(self, seconds: float) -> None:
        until = perf_counter() + seconds
        while (left := until - perf_counter()) > 0:
            self._read(left)

    def findings(self) -> Any:
        """What the program has measured, once it has ended. Under toolwatch, the recording must hold all its work."""
        while self._read(0.01) or self._is_alive():
            pass
        assert self._process.returncode == 0, f"Exit code {self._process.returncode}: {self._unread[-2000:]!r}"
        assert b" shed " not in self._unread, "The screen has shed output."
        found = json.loads(Path(self._folder.name, "findings.json").read_text())
        for recording in Path(self._folder.name).glob("history/*.jsonl"):
            recorded = _tally(recording)
            assert recorded.items() >= found["work"].items(), f"Recorded {recorded}, not {found['work']}."
        return found

    def _is_alive(self) -> bool:
        assert perf_counter() - self.started < _PATIENCE_S, "It hangs."
        if self._process.returncode is None and (ended := os.wait4(self._process.pid, os.WNOHANG))[0]:
            self._process.returncode, self.usage = os.waitstatus_to_exitcode(ended[1]), ended[2]
        return self._process.returncode is None

    def _read(self, seconds: float) -> bool:
        ready = bool(select.select([self._master], [], [], seconds)[0])
        if ready:
            self._unread = self._unread[-(2**14) :] + os.read(self._master, 2**16)
        return ready


def unwatched(program: str, *arguments: object) -> Terminal:
    return Terminal(sys.executable, "-m", f"benchmarks.programs.{program}", *arguments)


def watched(program: str, *arguments: object) -> Terminal:
    """`toolwatch run` at its defaults, history included, except that it does not wait for `q`."""
    return Terminal(TOOLWATCH, "run", "--exit-when-done", "-m", f"benchmarks.programs.{program}", *arguments)


def finding(terminal: Terminal, name: str) -> float:
    with terminal:
        return float(terminal.findings()[name])


def _tally(recording: Path) -> dict[str, int]:
    """The events by type, the lines of the calls' output and the model's characters."""
    counts = Counter[str]()
    with recording.open("rb") as file:
        for event in map(msgspec.json.decode, file):
            kind, text = event.get("type", "header"), event.get("content", "")
            counts[kind] += 1
            if kind == "tool_progress" and not text.endswith("\r"):
                counts["lines"] += len(text.splitlines())
            counts["characters"] += len(text) if kind == "model_delta" else 0
    return dict(counts)
