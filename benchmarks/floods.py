"""Eight tools that print as fast as they can: how many lines get through, and how soon a key is answered."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from random import Random
from statistics import quantiles

from benchmarks.rows import Row, compared, medians
from benchmarks.terminal import Terminal, finding, unwatched, watched

_SECONDS = 3
_KEYS = 40


def lines_a_second() -> Iterator[Row]:
    for workers in ("threads", "processes"):
        rates = medians({"ours": partial(_rate, watched, workers), "bare": partial(_rate, unwatched, workers)}, 3)
        measure = f"Printed lines a second from 8 {workers}, none lost"
        yield compared(measure, rates["ours"], "unwatched, to a terminal", rates["bare"], "")


def key_to_screen() -> Iterator[Row]:
    waits: dict[str, list[float]] = {"threads": [], "processes": [], "idle": []}
    for _ in range(2):
        for workers, found in waits.items():
            with watched("flood", workers, 60) as terminal:
                found += _press_keys(terminal)
    p95 = {name: quantiles(found, n=20)[-1] for name, found in waits.items()}
    for workers in ("threads", "processes"):
        yield compared(
            f"Key to screen in the flood from {workers}, p95", p95[workers], "an idle app", p95["idle"], " ms"
        )


def _rate(start: Callable[..., Terminal], workers: str) -> float:
    return finding(start("flood", workers, _SECONDS), "lines_a_second")


def _press_keys(terminal: Terminal) -> list[float]:
    """Move the selection down and up, at uneven times, and wait each time for the selected call's arguments."""
    waits, pause = [], Random(0).uniform
    terminal.shows("8 running")
    terminal.press("g")
    terminal.watch_for(1.5)
    for key, selected in islice(cycle((("j", "#1#"), ("k", "#0#"))), _KEYS):
        pressed = terminal.press(key)
        waits.append((terminal.shows(selected) - pressed) * 1000)
        terminal.watch_for(pause(0.05, 0.15))
    return waits
