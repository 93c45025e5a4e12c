"""The viewer's peak memory."""

import sys
from collections.abc import Iterator

from benchmarks.rows import Row, compared
from benchmarks.terminal import watched


def peaks() -> Iterator[Row]:
    for measure, load, size in (
        ("Peak memory after a million events", "calls", 100_000),
        ("Peak memory with every value at its limit", "largest_values", 2_000),
    ):
        yield compared(measure, _peak_mb(load, size), "a tenth of that load", _peak_mb(load, size // 10), " MB")


def _peak_mb(load: str, size: int) -> float:
    with watched("loads", load, size) as terminal:
        terminal.findings()
        return terminal.usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
