"""Taking turns with a peer, and wording the result."""

from collections.abc import Callable, Mapping
from statistics import median
from typing import NamedTuple, TypeVar

_T = TypeVar("_T")


class Row(NamedTuple):
    measure: str
    ours: str
    peer: str
    result: str
    goal: str


def in_turn(contenders: Mapping[str, Callable[[], _T]], rounds: int = 3) -> dict[str, list[_T]]:
    """Each runs once a round, so that a machine whose speed drifts treats them alike."""
    results: dict[str, list[_T]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            results[name].append(contender())
    return results


def medians(contenders: Mapping[str, Callable[[], float]], rounds: int = 3) -> dict[str, float]:
    return {name: median(results) for name, results in in_turn(contenders, rounds).items()}


def at_least(ratio: float, goal: float | None) -> tuple[str, str]:
    return _times(ratio), "" if goal is None else judged(f"≥ {goal:g}×", ratio >= goal)


def at_most(ratio: float, goal: float | None) -> tuple[str, str]:
    return _times(ratio), "" if goal is None else judged(f"≤ {goal:g}×", ratio <= goal)


def judged(goal: str, met: bool) -> str:
    return f"{goal} {'✓' if met else '✗ missed'}"


def _times(ratio: float) -> str:
    return f"{ratio:.2f}×" if ratio < 10 else f"{ratio:,.0f}×"


def named(mode: str) -> str:
    return "" if mode == "thread" else f", `{mode}`"
