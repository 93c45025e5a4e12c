"""An edit near the start of a prompt, after which the provider's cache served little of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from toolwatch.core.analysis.findings.finding import (
    CACHED_PRICE,
    Answered,
    Finding,
    about,
    ids,
    input_cost,
    numbers,
    total_cost,
)
from toolwatch.core.model.prompt_size import PromptEdit
from toolwatch.core.model.run import Run
from toolwatch.values.word_diff import marked, word_diff

_LEAST_TOKENS = 1_024  # Providers cache no shorter prompt.
_CACHE_LIFE_S = 300
_COMPACTED = 0.8
_CACHE_ONLY_IF_ASKED = ("anthropic", "converse")


class _Break(NamedTuple):
    answer: Answered
    edit: PromptEdit
    tokens: int


def find(run: Run, answered: Sequence[Answered]) -> Iterator[Finding]:
    hit = {call.name for call, request in answered if request.cached_tokens}
    missed = {one.call.name for one in answered if not one.request.edit and _lost_tokens(run, one)}
    breaks: defaultdict[str, list[_Break]] = defaultdict(list)
    for answer in answered:
        call, request = answer
        if request.edit and (tokens := _lost_tokens(run, answer)):
            # After an edit at the very start nothing is cached, so no hit proves that this model has a cache.
            may_cache = request.cache_asked or request.api not in _CACHE_ONLY_IF_ASKED
            if call.name in hit or (may_cache and request.cached_tokens is not None and call.name not in missed):
                breaks[request.edit.where].append(_Break(answer, request.edit, tokens))
    return map(_finding, breaks.values())


def _lost_tokens(run: Run, answer: Answered) -> int:
    """What the request before it had sent and the cache did not serve, if that is most of it."""
    call, request = answer
    before = run.calls.get(request.follows or "")
    if not (before and before.request and before.name == call.name and request.input_tokens):
        return 0
    sent_before = before.request.input_tokens or 0
    has_expired = call.started is not None and before.ended is not None and call.started - before.ended > _CACHE_LIFE_S
    if has_expired or request.input_tokens < _COMPACTED * sent_before:
        return 0
    expected = min(sent_before, request.input_tokens)
    lost = expected - (request.cached_tokens or 0)
    return lost if lost >= max(_LEAST_TOKENS, expected / 2) else 0


def _finding(breaks: list[_Break]) -> Finding:
    requests, edit, tokens = [one.answer for one in breaks], breaks[0].edit, sum(one.tokens for one in breaks)
    times = "" if len(breaks) == 1 else f" {len(breaks)} times"
    text = (
        f"A change in {edit.where} broke the prompt cache{times} ({numbers(requests)}), "
        f"for {about(tokens)}: {marked(word_diff(edit.before, edit.after))}"
    )
    cost = total_cost(input_cost(one.answer.request, one.tokens * (1 - CACHED_PRICE)) for one in breaks)
    return Finding("cache_break", text, ids(requests), cost, tokens)
