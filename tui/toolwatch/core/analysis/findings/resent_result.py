"""A large result that is paid for again with each request. What the provider's cache served does not count."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from toolwatch.core.analysis.context import tokens_a_char
from toolwatch.core.analysis.findings.finding import Answered, Finding, about, ids, input_cost, numbers, total_cost
from toolwatch.core.model.prompt_size import LargePart
from toolwatch.core.model.run import Run

_LEAST_TOKENS = 5_000
_LEAST_TIMES = 3
_LEAST_SHARE = 0.25
"""Of the input of all the requests that sent it again, with or without the cache."""


class _Sending(NamedTuple):
    answer: Answered
    part: LargePart
    tokens: float
    fresh_tokens: float


def find(run: Run, answered: Sequence[Answered]) -> Iterator[Finding]:
    sendings: defaultdict[tuple[str | None, tuple[int, int]], list[_Sending]] = defaultdict(list)
    for answer in answered:
        for sending in _large_results(answer):
            sendings[answer.request.conversation, sending.part.source].append(sending)
    all_input = sum(request.input_tokens or 0 for _, request in answered)
    for first, *again in sendings.values():
        paid = [one for one in again if one.fresh_tokens > one.tokens / 2]
        wasted = sum(one.fresh_tokens for one in paid)
        their_input = sum(one.answer.request.input_tokens or 0 for one in again)
        if len(paid) >= _LEAST_TIMES and wasted >= _LEAST_SHARE * their_input:
            requests = [one.answer for one in paid]
            uncached = " without the cache" if len(paid) < len(again) else ""
            text = (
                f"{first.part.tool} returned {about(first.tokens)}, which were sent again {len(paid)} times{uncached} "
                f"({numbers(requests)}): {max(wasted / all_input, 0.01):.0%} of all input."
            )
            cost = total_cost(input_cost(one.answer.request, one.fresh_tokens) for one in paid)
            yield Finding("resent_result", text, ids(requests), cost, round(wasted))


def _large_results(answer: Answered) -> Iterator[_Sending]:
    """A cache serves the start of a prompt. The small messages are taken to come last, so no waste is overstated."""
    request = answer.request
    if not ((size := request.size) and size.large_parts and request.input_tokens):
        return
    scale = tokens_a_char(request)
    end = (size.unseen + size.tools + size.system) * scale
    for part in size.large_parts:
        tokens = part.chars * scale
        end += tokens
        if part.tool and tokens >= _LEAST_TOKENS:
            yield _Sending(answer, part, tokens, min(max(end - (request.cached_tokens or 0), 0.0), tokens))
