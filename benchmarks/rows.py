"""Taking turns with a peer, and wording the result."""

from collections.abc import Callable, Mapping
from statistics import median
from typing import NamedTuple


class Row(NamedTuple):
    measure: str
    ours: str
    peer: str
    ratio: str


def medians(contenders: Mapping[str, Callable[[], float]], rounds: int = 5) -> dict[str, float]:
    """Each runs once a round, so that a machine whose speed drifts treats them alike."""
    results: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            results[name].append(contender())
    return {name: median(values) for name, values in results.items()}


def compared(measure: str, ours: float, peer_name: str, peer: float, unit: str) -> Row:
    return Row(measure, f"{number(ours)}{unit}", f"{peer_name}, {number(peer)}{unit}", f"{ours / peer:.2f}×")


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
