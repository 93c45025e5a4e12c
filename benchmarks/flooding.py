"""Eight threads that report as fast as they can: how many events get through, and how soon a key is answered."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from random import Random
from statistics import median, quantiles
from time import perf_counter

from benchmarks.rows import Row, at_least, at_most, in_turn, medians, named
from benchmarks.terminal import MODES, Terminal, checked, unwatched, watched

_SECONDS = 6


def flood() -> Iterator[Row]:
    results = in_turn({name: partial(_flood, name, 8, keys=True) for name in ("textual", *MODES)})
    rates = {name: median(rate for rate, _ in rounds) for name, rounds in results.items()}
    p95 = {name: quantiles([ms for _, waits in rounds for ms in waits], n=20)[-1] for name, rounds in results.items()}
    for mode, goal in (("thread", 100), ("--record", None), ("--isolate", 500)):
        peer = f"Textual, widgets per tool, {rates['textual']:,.0f}"
        ratio = at_least(rates[mode] / rates["textual"], goal)
        yield Row(f"Events a second, 8 threads{named(mode)}", f"{rates[mode]:,.0f}", peer, *ratio)
    for mode, goal in (("thread", 0.5), ("--record", None), ("--isolate", 0.5)):
        peer = f"that Textual app, {p95['textual']:.0f} ms"
        ratio = at_most(p95[mode] / p95["textual"], goal)
        yield Row(f"Key to screen in that flood, p95{named(mode)}", f"{p95[mode]:.0f} ms", peer, *ratio)


def many_calls() -> Iterator[Row]:
    rates = medians({name: lambda name=name: _flood(name, 1_000, keys=False)[0] for name in ("rich", *MODES)})
    for mode, goal in (("thread", 1.5), ("--record", None), ("--isolate", 5)):
        peer, ratio = f"rich `Progress`, {rates['rich']:,.0f}", at_least(rates[mode] / rates["rich"], goal)
        yield Row(f"Events a second, 1,000 running calls{named(mode)}", f"{rates[mode]:,.0f}", peer, *ratio)


def _flood(name: str, calls: int, keys: bool) -> tuple[float, list[float]]:
    ours = name in MODES
    start = partial(watched, name, "flood", "toolwatch") if ours else partial(unwatched, "flood", name)
    with start(calls, _SECONDS) as terminal:
        waits = _press_keys(terminal) if keys else []
        terminal.exits()
        work = checked(terminal) if ours else terminal.findings("work")
    return work["events"] / work["seconds"], waits


def _press_keys(terminal: Terminal) -> list[float]:
    """Move the selection down and up, at uneven times, and wait each time for the selected call's id."""
    until, waits, pause = terminal.shows("record ") + _SECONDS - 1, [], Random(0).uniform
    terminal.press("g")
    terminal.watch_for(0.5)
    for key, selected in cycle((("j", "call_2 "), ("k", "call_1 "))):
        if perf_counter() > until:
            break
        pressed = terminal.press(key)
        waits.append((terminal.shows(selected) - pressed) * 1000)
        terminal.watch_for(pause(0.05, 0.15))
    return waits
