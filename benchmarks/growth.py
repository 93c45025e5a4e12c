"""Loads whose cost could grow faster than they do. Ten times the load should take ten times the CPU at most."""

from collections.abc import Iterator

from benchmarks.rows import Row, compared
from benchmarks.server import server
from benchmarks.terminal import Terminal, watched

_LOADS = (
    ("{:,} writes with no newline", "unfinished_line", 250_000),
    ("{:,} calls running at once", "concurrent_calls", 10_000),
    ("{:,} calls with 200 small dicts in and out", "small_dicts", 2_000),
    ("{:,} errors of 20 kB", "long_errors", 10_000),
    ("20 errors raised through {:,} tracked levels", "deep_errors", 300),
    ("A line of {:,} MB", "long_line", 100),
)


def tenfold() -> Iterator[Row]:
    for measure, load, size in _LOADS:
        large, small = (_cpu_s(watched("loads", load, count)) for count in (size, size // 10))
        yield compared(f"All CPU: {measure.format(size)}", large, "a tenth of that", small, " s")
    with server() as url:
        large, small = (_cpu_s(watched("streamed_request", url, "bare", 1, count)) for count in (200_000, 20_000))
    yield compared("All CPU: a reply of 200,000 streamed tokens", large, "a tenth of that", small, " s")


def _cpu_s(terminal: Terminal) -> float:
    with terminal:
        terminal.findings()
        return terminal.usage.ru_utime + terminal.usage.ru_stime
