"""What the fold remembers from one batch to the next. No view reads it."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from toolwatch.core.model.call import Origin
from toolwatch.core.model.replies import Replies
from toolwatch.core.model.statistics import Usage


@dataclass(slots=True)
class Bookkeeping:
    calls_ended: int = 0
    call_bytes: int = 0
    """What all held calls count against the budget."""
    signatures: dict[int, int] = field(default_factory=dict)
    """How often each call has been made, by a hash of its tool, group and arguments. The latest comes last."""
    earlier_requests: dict[Hashable, tuple[str, ...]] = field(default_factory=dict)
    """The ids of the requests that a later one may carry on from, by what it would know them by."""
    with_guesses: dict[str, Origin] = field(default_factory=dict)
    """Those of `Run.unanswered` whose inferred rows may still be running."""
    exactly_seen: frozenset[tuple[int | None, str | None]] = frozenset()
    """By process, the tools whose calls are reported. A name of `None` stands for all: an adapter is attached."""
    replies: Replies = field(default_factory=Replies)
    """Every reply as it arrived, so some of them twice. `Run.replies` has each once."""
    error_time: float | None = None
    """When `Run.error` was reported."""

    calls_before: int = 0
    """How many calls and requests belong to earlier runs in the same file."""
    earlier_usage: Usage = field(default_factory=Usage)
    """The usage of those earlier runs."""
    in_stated_total: range = range(0)
    """The numbers of the requests whose cost is already in a total that the source stated."""

    def copy(self) -> "Bookkeeping":
        return replace(
            self,
            signatures=self.signatures.copy(),
            earlier_requests=self.earlier_requests.copy(),
            with_guesses=self.with_guesses.copy(),
            replies=self.replies.copy(),
        )
