"""Memory, CPU at rest, and the time to come and go."""

from collections.abc import Iterator
from functools import partial
from time import perf_counter

import psutil

from benchmarks.rows import Row, at_most, judged, medians, named
from benchmarks.terminal import MODES, Terminal, checked, watched

_SAMPLE_S = 10


def memory() -> Iterator[Row]:
    for mode in ("thread", "--record"):
        tenth, whole = (_peak_mb(mode, calls) for calls in (10_000, 100_000))
        ratio, goal = at_most(whole / tenth, 1.3)
        measure = f"Peak memory, 1,000,000 events in 100,000 calls{named(mode)}"
        goals = f"{goal}, {judged('< 120 MB', whole < 120)}"
        yield Row(measure, f"{whole:.0f} MB", f"a tenth of that, {tenth:.0f} MB", ratio, goals)


def idle() -> Iterator[Row]:
    for mode in ("thread", "--record"):
        with watched(mode, "silent", _SAMPLE_S + 3, stay=True) as terminal:
            terminal.shows("100 running")
            running = _cpu_percent(terminal)
            terminal.shows("100 done")
            after = _cpu_percent(terminal)
        for when, percent, goal in (("with 100 silent calls", running, 5), ("after the run", after, 0.5)):
            yield Row(
                f"CPU {when}{named(mode)}", f"{percent:.1f}% of a core", "", "", judged(f"< {goal}%", percent < goal)
            )


def first_frame() -> Iterator[Row]:
    """From the start of the process to the last word on the screen."""

    def seconds(*arguments: str) -> float:
        with Terminal("-m", *arguments) as terminal:
            return terminal.shows("quit") - terminal.started

    ours = partial(seconds, "toolwatch", "run", "-m", "benchmarks.programs.silent", "60")
    taken = medians({"ours": ours, "empty": partial(seconds, "benchmarks.programs.empty_app")}, rounds=15)
    peer = f"an empty Textual app, {taken['empty'] * 1000:.0f} ms"
    yield Row(
        "Time to first frame", f"{taken['ours'] * 1000:.0f} ms", peer, *at_most(taken["ours"] / taken["empty"], 1.3)
    )


def quitting() -> Iterator[Row]:
    for mode in MODES:
        with watched(mode, "silent", 600) as terminal:
            terminal.shows("100 running")
            pressed = terminal.press("\x03")
            seconds = terminal.exits(130) - pressed
        yield Row(
            f"Ctrl-C to exit, 100 blocked calls{named(mode)}", f"{seconds:.1f} s", "", "", judged("< 2 s", seconds < 2)
        )


def _peak_mb(mode: str, calls: int) -> float:
    with watched(mode, "calls", calls) as terminal:
        return checked(terminal)["peak_mb"]


def _cpu_percent(terminal: Terminal) -> float:
    process = psutil.Process(terminal.process.pid)
    terminal.watch_for(1)
    before, start = sum(process.cpu_times()[:2]), perf_counter()
    terminal.watch_for(_SAMPLE_S)
    return (sum(process.cpu_times()[:2]) - before) / (perf_counter() - start) * 100
