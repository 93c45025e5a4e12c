"""What a finding is, and what its kinds share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from toolwatch.core.feed.details import DONE
from toolwatch.core.model.call import Call, Request

# Only a request's total cost is known. These typical prices divide it up, with uncached input at 1.
CACHED_PRICE = 0.1
_OUTPUT_PRICE = 5.0


class Finding(NamedTuple):
    kind: str
    text: str
    """A plain sentence, with the evidence."""
    requests: tuple[str, ...]
    """The ids of the requests that paid for it, in order."""
    cost_usd: float | None
    """An estimate of what it wasted. `None` if none of its requests has a cost."""
    tokens: int | None
    """The tokens that it wasted."""


class Answered(NamedTuple):
    """A request that was answered."""

    call: Call
    request: Request


def answered_among(calls: Iterable[Call]) -> list[Answered]:
    return [Answered(call, call.request) for call in calls if call.request and call.state == DONE]


def ids(requests: Iterable[Answered]) -> tuple[str, ...]:
    return tuple(call.id for call, _ in requests)


def numbers(requests: Sequence[Answered]) -> str:
    """`#3`, `#3 and #5` or `#3 to #9`"""
    first, last = requests[0].request.number, requests[-1].request.number
    return f"#{first}" if len(requests) == 1 else f"#{first} {'and' if len(requests) == 2 else 'to'} #{last}"


def about(tokens: float) -> str:
    """`about 14,000 tokens`"""
    return f"about {int(float(f'{tokens:.2g}')):,} tokens"


def input_cost(request: Request, tokens: float) -> float | None:
    """The share of a request's cost that went on this many tokens of fresh input."""
    if request.cost_usd is None or not request.input_tokens:
        return None
    cached = min(request.cached_tokens or 0, request.input_tokens)
    weight = request.input_tokens - cached + cached * CACHED_PRICE + (request.output_tokens or 0) * _OUTPUT_PRICE
    return request.cost_usd * tokens / weight


def total_cost(costs: Iterable[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return round(sum(known), 10) if known else None


def wasted_whole(kind: str, text: str, requests: Sequence[Answered]) -> Finding:
    """A finding whose requests were of no use at all."""
    tokens = sum((request.input_tokens or 0) + (request.output_tokens or 0) for _, request in requests)
    return Finding(kind, text, ids(requests), total_cost(one.request.cost_usd for one in requests), tokens or None)
