"""One request's way through the gate."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from toolwatch.gate.policy import GatedRequest, Miss, Replayed
from toolwatch.protocol.http_steps import GivenReply


@dataclass(eq=False)
class Ticket:
    request: GatedRequest
    answer: Callable[[GivenReply | None], None] | None
    """Takes the verdict, in any thread, and never blocks. It is `None` for a request that was sent without asking."""
    model: str = ""
    most_output: int | None = None
    """The request's own cap on its output tokens."""
    repeats: int = 0
    """How many of its conversation's last calls have each repeated an earlier one."""
    waited_for_until: float = math.inf
    """Until when other requests may be held for this one. It expires, since the program may never read the reply."""

    # The gate's own notes.
    held_for: str | None = None
    outcome: str | None = None
    passed_pause: bool = False
    replay_was_asked: bool = False
    from_replay: Replayed | Miss | None = None


class Spent(NamedTuple):
    """What one request has used."""

    input_tokens: int
    output_tokens: int
    tokens_estimated: bool = False
    usd: float | None = None
    """Known only under `--max-cost`, and then `None` if the model has no price."""
    left_out: str | None = None
    """What makes `usd` a lower bound."""
