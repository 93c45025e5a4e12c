"""Replies that were cut short by a limit on their length."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from toolwatch.core.analysis.findings.finding import Answered, Finding, numbers, wasted_whole
from toolwatch.core.model.call import Request
from toolwatch.core.model.run import Run

_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens", "maxTokens", "num_predict")


def find(run: Run, answered: Sequence[Answered]) -> Iterator[Finding]:
    by_model: defaultdict[str, list[Answered]] = defaultdict(list)
    for answer in answered:
        if answer.request.truncated and not _was_meant(answer.request):
            by_model[answer.call.name].append(answer)
    for model, requests in by_model.items():
        first = requests[0].request
        replies = f"A reply of {model} was" if len(requests) == 1 else f"{len(requests):,} replies of {model} were"
        length = f" after {first.output_tokens:,} tokens" if first.output_tokens else ""
        alike = all(request.output_tokens == first.output_tokens for _, request in requests)
        reason = f', with the stop reason "{first.stop_reason}"' if first.stop_reason else ""
        text = f"{replies} cut short{length if alike else ''} ({numbers(requests)}){reason}."
        yield wasted_whole("truncated", text, requests)


def _was_meant(request: Request) -> bool:
    """A program asks for one token to pick a label, to test its key or to fill a cache."""
    return any((request.settings or {}).get(name) in (0, 1) for name in _LIMITS)
