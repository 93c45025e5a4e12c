"""What watching costs the agent's own process."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.rows import Row, compared, medians
from benchmarks.server import server
from benchmarks.terminal import TOOLWATCH, Terminal, finding, unwatched, watched

_PEER = "OpenInference with an OTLP exporter"


def langchain_call() -> Iterator[Row]:
    cpu = _three_ways("langchain_call")
    yield compared(
        "CPU added to a LangChain tool call", cpu["ours"] - cpu["bare"], _PEER, cpu["peer"] - cpu["bare"], " µs"
    )


def streamed_request() -> Iterator[Row]:
    cpu = {name: value / 1000 for name, value in _three_ways("streamed_request", 20, 500).items()}
    measure = "streamed request of 500 chunks"
    yield compared(f"CPU added to a {measure}", cpu["ours"] - cpu["bare"], _PEER, cpu["peer"] - cpu["bare"], " ms")
    yield compared(f"All CPU of a {measure}", cpu["ours"], "the bare `openai` SDK", cpu["bare"], " ms")


def printing() -> Iterator[Row]:
    cpu = medians(
        {
            "ours": lambda: finding(watched("report", "print"), "cpu_us"),
            "bare": lambda: finding(unwatched("report", "print"), "cpu_us"),
        }
    )
    yield compared("CPU of a `print` in a tool", cpu["ours"], "unwatched, to a terminal", cpu["bare"], " µs")


def emitting() -> Iterator[Row]:
    cpu = medians(
        {
            "ours": lambda: finding(watched("report", "emit"), "cpu_us"),
            "rich": lambda: finding(unwatched("report", "rich"), "cpu_us"),
            "tqdm": lambda: finding(unwatched("report", "tqdm"), "cpu_us"),
        }
    )
    yield compared("CPU of `emit_tool_progress`", cpu["ours"], "rich `Progress.update`", cpu["rich"], " µs")
    yield compared("The same", cpu["ours"], "`tqdm.update`", cpu["tqdm"], " µs")


def computing() -> Iterator[Row]:
    stretch = medians(
        {
            "ours": lambda: finding(watched("compute"), "stretch"),
            "bare": lambda: finding(unwatched("compute"), "stretch"),
        }
    )
    measure = "Wall time per second of CPU-bound work that prints 500 lines"
    yield compared(measure, stretch["ours"], "unwatched", stretch["bare"], " s")


def ordinary_code() -> Iterator[Row]:
    """Tools are found by name only from Python 3.12, so the program runs on the 3.14 that `make bench` installs."""
    python = sys.executable if sys.version_info >= (3, 12) else Path(sys.prefix, "compat/python3.14/bin/python")
    with server() as url:
        program = python, "-m", "benchmarks.programs.ordinary_code", url
        cpu = medians(
            {
                "ours": lambda: finding(Terminal(TOOLWATCH, "run", "--exit-when-done", *program), "cpu_ms"),
                "bare": lambda: finding(Terminal(*program), "cpu_ms"),
            }
        )
    yield compared("CPU of ordinary code while tools are found by name", cpu["ours"], "unwatched", cpu["bare"], " ms")


def _three_ways(program: str, *arguments: object) -> dict[str, float]:
    """It takes many rounds, since the added CPU is a small difference of two figures that each drift."""
    with server() as url:
        return medians(
            {
                "bare": lambda: finding(unwatched(program, url, "bare", *arguments), "cpu_us"),
                "ours": lambda: finding(watched(program, url, "bare", *arguments), "cpu_us"),
                "peer": lambda: finding(unwatched(program, url, "traced", *arguments), "cpu_us"),
            },
            rounds=11,
        )
