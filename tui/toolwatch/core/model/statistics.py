"""Running totals of tokens, cost and time. They stay right when old calls are dropped."""

from dataclasses import dataclass, field, replace
from itertools import accumulate
from math import isclose
from typing import NamedTuple


class Usage(NamedTuple):
    """Tokens and cost of some requests. `None` is unknown, which is not zero."""

    input_tokens: int | None = None
    """Cached tokens included."""
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    duration_s: float | None = None
    """The run's length, where its source states it."""
    without_tokens: int = 0
    """How many requests may have used tokens that are missing from the totals."""
    without_cost: int = 0
    partly_priced: int = 0
    """How many requests have a cost that leaves out some of their usage."""
    stated_usd: float | None = None
    """The part of `cost_usd` that providers stated. The rest is estimated."""

    @property
    def cost_is_whole(self) -> bool:
        return not (self.without_cost or self.partly_priced)

    @property
    def cost_is_stated(self) -> bool:
        return self.stated_usd is not None and isclose(self.stated_usd, self.cost_usd or 0.0)

    def plus(self, other: "Usage") -> "Usage":
        pairs = zip(self, other, strict=False)
        return Usage._make([a if b is None else b if a is None else a + b for a, b in pairs])

    def minus(self, other: "Usage") -> "Usage":
        pairs = zip(self, other, strict=False)
        return Usage._make([a if b is None else -b if a is None else a - b for a, b in pairs])


@dataclass(slots=True)
class Statistics:
    """The finished calls of one tool, or requests to one model. A tool's usage is that of the requests it made."""

    name: str
    calls: int = 0
    failures: int = 0
    """Errors. An interrupted call is counted in `calls` only."""
    inferred: int = 0
    """How many of the calls were inferred, and so have an even share of their batch's time."""
    total_s: float | None = None
    slowest_s: float | None = None
    usage: Usage = field(default_factory=Usage)
    durations: dict[float, int] = field(default_factory=dict)
    """A histogram. Durations are rounded to three digits, so it stays small however many calls there are."""

    def copy(self) -> "Statistics":
        return replace(self, durations=self.durations.copy())

    def add_duration(self, seconds: float, count: int = 1) -> None:
        """A `count` of -1 takes one back, for a request that turns out to have lasted longer."""
        self.total_s = (self.total_s or 0.0) + count * seconds
        if self.slowest_s is None or seconds > self.slowest_s:
            self.slowest_s = seconds
        rounded = round(seconds * 1000) / 1000 if seconds < 1 else float(f"{seconds:.3g}")
        self.durations[rounded] = self.durations.get(rounded, 0) + count

    @property
    def median_s(self) -> float | None:
        if self.slowest_s is None:
            return None
        durations = sorted(self.durations)
        counts_so_far = list(accumulate(self.durations[duration] for duration in durations))
        ranked = list(zip(durations, counts_so_far, strict=True))
        total = counts_so_far[-1]
        lower = next(duration for duration, count in ranked if 2 * count >= total)
        upper = next(duration for duration, count in ranked if 2 * count > total)
        return min((lower + upper) / 2, self.slowest_s)
