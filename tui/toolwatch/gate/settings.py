"""What the options ask of the gate."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # The command waits for this module before it starts.
    from toolwatch.gate.policy import ReplayPolicy

MAX_COST, MAX_TOKENS, MAX_REQUESTS, MAX_REPEATS = "max_cost", "max_tokens", "max_requests", "max_repeats"
LIMITS = (MAX_COST, MAX_TOKENS, MAX_REQUESTS, MAX_REPEATS)
REPLAY_MISS = "replay_miss"
STOPPED_EXIT = 3


class GivenPrice(NamedTuple):
    """Dollars a million tokens, from `--price`."""

    input: float
    output: float
    cached: float


class GateSettings(NamedTuple):
    limits: Mapping[str, float] = {}
    paused: bool = False
    prices: Mapping[str, GivenPrice] = {}
    replay: "ReplayPolicy | None" = None
    on_miss: str = "ask"
    can_ask: bool = False
    """The view has keys. Without them, a question is answered by stopping the run."""

    @property
    def always_on(self) -> bool:
        """Every request asks, and is refused if it gets no answer. Otherwise only a pause by key makes them ask."""
        return bool(self.limits or self.paused or self.replay)
