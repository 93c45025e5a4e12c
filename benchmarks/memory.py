"""The viewer's peak memory."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.rows import Row, compared
from benchmarks.server import server
from benchmarks.terminal import TOOLWATCH, Terminal, watched

_TURNS = 1_000


def peaks() -> Iterator[Row]:
    for measure, load, size in (
        ("Peak memory after a million events", "calls", 100_000),
        ("Peak memory with every value at its limit", "largest_values", 2_000),
    ):
        large, small = (_peak_mb(watched("loads", load, count)) for count in (size, size // 10))
        yield compared(measure, large, "a tenth of that load", small, " MB")


def replay_peak() -> Iterator[Row]:
    """Each request holds the whole conversation, so a replay that kept them all would grow a hundredfold."""
    large, small = map(_replay_peak_mb, (_TURNS, _TURNS // 10))
    yield compared(f"Peak memory of a replay of {_TURNS:,} turns", large, "a tenth of that load", small, " MB")


def _replay_peak_mb(turns: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        run, recording = (TOOLWATCH, "run", "--exit-when-done"), Path(folder, "run.jsonl")
        with server() as url:
            program = "-m", "benchmarks.programs.conversation", url, turns
            with Terminal(*run, "--record", recording, *program) as terminal:
                terminal.findings()
        return _peak_mb(Terminal(*run, "--replay", recording, *program))


def _peak_mb(terminal: Terminal) -> float:
    with terminal:
        terminal.findings()
        return terminal.usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
