"""Replaying a conversation, beside reeltime. Each records it first, and the model's server has stopped by then."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

from benchmarks.rows import Row, compared, medians
from benchmarks.server import server
from benchmarks.terminal import TOOLWATCH, environment

_TURNS = 200
_PROGRAM = str(Path(__file__).with_name("programs") / "conversation.py")  # reeltime cannot replay `python -m`.
_TAPE = str(Path(sys.executable).with_name("tape"))


def whole_run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:

        def seconds(*argv: str) -> float:
            findings = Path(folder, "findings.json")
            findings.unlink(missing_ok=True)
            started = perf_counter()
            subprocess.run(argv, cwd=folder, env=environment(folder), capture_output=True, check=True)
            assert findings.exists(), "The program did not reach its end."
            return perf_counter() - started

        with server() as url:
            program = sys.executable, _PROGRAM, url, str(_TURNS)
            seconds(TOOLWATCH, "run", *program)
            seconds(_TAPE, "run", *program)
        times = medians(
            {
                "ours": lambda: seconds(TOOLWATCH, "run", "--replay", "last", *program),
                "reeltime": lambda: seconds(_TAPE, "replay"),
            }
        )
    yield compared(f"Replaying {_TURNS} turns, from start to exit", times["ours"], "reeltime", times["reeltime"], " s")
