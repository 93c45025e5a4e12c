"""What reporting costs the tool."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.programs.emit import EVENTS, emitting
from benchmarks.rows import Row, at_least, at_most, medians, named
from benchmarks.terminal import MODES, checked, unwatched, watched
from toolwatch import emit_tool_progress


def emit() -> Iterator[Row]:
    from praisonaiagents.streaming.events import emit_tool_progress as theirs

    ns = medians({"ours": partial(_unheard, emit_tool_progress), "theirs": partial(_unheard, theirs)}, rounds=15)
    peer = f"PraisonAI's emit, {ns['theirs']:.0f} ns"
    yield Row("Emit, nobody watching", f"{ns['ours']:.0f} ns", peer, *at_most(ns["ours"] / ns["theirs"], 1.1))

    peers = {"praisonai": "PraisonAI into `queue.Queue`", "rich": "rich `Progress.update`", "tqdm": "`tqdm.update`"}
    ns = medians(
        {mode: partial(_ours, mode, "ns", "emit", "toolwatch") for mode in ("thread", "--record")}
        | {name: partial(_alone, "ns", "emit", name) for name in peers},
        rounds=5,
    )
    for mode, name, goal in (
        ("thread", "praisonai", 3),
        ("thread", "rich", 2),
        ("thread", "tqdm", None),
        ("--record", "praisonai", None),
    ):
        ours, peer = f"{ns[mode]:,.0f} ns", f"{peers[name]}, {ns[name]:,.0f} ns"
        yield Row(f"Emit while watched, times cheaper{named(mode)}", ours, peer, *at_least(ns[name] / ns[mode], goal))


def slowdown() -> Iterator[Row]:
    """Wall time per second of the tool's own work, which holds still on a machine whose speed drifts."""
    contenders = {mode: partial(_ours, mode, "stretch", "compute") for mode in MODES}
    seconds = medians({"alone": partial(_alone, "stretch", "compute")} | contenders, rounds=5)
    for mode, goal in (("thread", 1.15), ("--record", None), ("--isolate", 1.05)):
        measure = f"Wall time per second of CPU-bound work that emits 500 times{named(mode)}"
        ours, alone = seconds[mode], seconds["alone"]
        yield Row(measure, f"{ours:.2f} s", f"unwatched, {alone:.2f} s", *at_most(ours / alone, goal))


def _unheard(emit: Callable[..., object]) -> float:
    return emitting(emit) / EVENTS * 1e9


def _ours(mode: str, figure: str, *program: object) -> float:
    with watched(mode, *program) as terminal:
        return checked(terminal)[figure]


def _alone(figure: str, *program: object) -> float:
    with unwatched(*program) as terminal:
        terminal.exits()
        return terminal.findings("work")[figure]
