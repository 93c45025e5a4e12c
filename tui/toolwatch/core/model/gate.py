"""What a run shows of the gate: its limits, a pause or a replay, and the requests that it holds."""

from typing import NamedTuple

PAUSED, LIMIT, IN_FLIGHT, MISS = "paused", "limit", "in_flight", "miss"
"""Why a request is held. `IN_FLIGHT` waits for other requests, which could reach a limit."""
REPLAY_MISS = "replay_miss"
"""Stands in for a limit's name where the gate asks about a miss, or has stopped the run at one."""


class HeldRequest(NamedTuple):
    reason: str
    can_reuse: bool = False
    """At a miss, the recording has a reply that the request could be given."""


class LimitUse(NamedTuple):
    name: str
    """Such as `max_cost`."""
    limit: float
    used: float
    estimated: bool


class GateStatus(NamedTuple):
    limits: tuple[LimitUse, ...] = ()
    paused: bool = False
    replaying: bool = False
    asking: str | None = None
    """The name of the limit that a person must decide on, or `REPLAY_MISS`."""
    request_id: str | None = None
    """The held request that the question is about."""
    raise_to: float | None = None
    """The new limit that is offered. `None` where raising it would not help."""
    stopped_by: str | None = None
    """The name of the limit that stopped the run, or `REPLAY_MISS`."""
    reason: str = ""
    """Why it asks, or has stopped the run."""
