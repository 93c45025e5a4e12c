"""`toolwatch summary` on large recordings."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

from benchmarks.rows import Row, at_most, medians
from benchmarks.terminal import environment

_CALLS_PER_MB = 600
_PARSE = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"


def summary() -> Iterator[Row]:
    """The recordings are real ones, of the memory benchmark's program."""
    with tempfile.TemporaryDirectory() as folder:
        small, large = (_record(Path(folder, f"{mb}.jsonl"), mb * _CALLS_PER_MB) for mb in (20, 200))
        small_mb, large_mb = (path.stat().st_size / 1e6 for path in (small, large))
        seconds = medians(
            {
                "parse": partial(_seconds, "", "-c", _PARSE, large),
                "text": partial(_seconds, f"{200 * _CALLS_PER_MB:,} done", "-m", "toolwatch", "summary", large),
                "json": partial(
                    _seconds, f'"done": {200 * _CALLS_PER_MB}', "-m", "toolwatch", "summary", "--json", large
                ),
                "small": partial(_seconds, f"{20 * _CALLS_PER_MB:,} done", "-m", "toolwatch", "summary", small),
            }
        )
    peer = f"`json.loads` on each line, {seconds['parse']:.1f} s"
    for name, command in (("text", "summary"), ("json", "summary --json")):
        ratio = at_most(seconds[name] / seconds["parse"], 3)
        yield Row(f"`{command}` of {large_mb:.0f} MB", f"{seconds[name]:.1f} s", peer, *ratio)
    at_large, at_small = seconds["text"] / large_mb * 1000, seconds["small"] / small_mb * 1000
    peer = f"itself at {small_mb:.0f} MB, {at_small:.0f} ms"
    yield Row("`summary`, time per MB", f"{at_large:.0f} ms", peer, *at_most(at_large / at_small, 1.2))


def _record(path: Path, calls: int) -> Path:
    command = ["-m", "toolwatch", "run", "--ui", "json", "-m", "benchmarks.programs.calls", str(calls)]
    with path.open("wb") as file:
        subprocess.run([sys.executable, *command], stdout=file, cwd=path.parent, env=environment(), check=True)
    return path


def _seconds(expected: str, *arguments: object) -> float:
    with tempfile.TemporaryFile() as output:
        start = perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], stdout=output, check=True)
        seconds = perf_counter() - start
        output.seek(0)
        assert expected.encode() in output.readline()
    return seconds
