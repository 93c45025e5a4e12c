"""What fills a request's input, and how that has grown. Shares are estimates, scaled to the provider's count."""

from itertools import accumulate, pairwise
from typing import NamedTuple

from toolwatch.core.model.call import Request
from toolwatch.core.model.prompt_size import CHARS_A_TOKEN, LargePart, PromptSize
from toolwatch.core.model.run import Run

SYSTEM, TOOLS, MESSAGES, RESULT, LONG_TEXT, UNSEEN = "system", "tools", "messages", "result", "long_text", "unseen"
"""The kinds of `ContextPart`."""

_MOST_TOKENS_A_CHAR = 1.0
_MOST_STEPS = 1_000


class ContextPart(NamedTuple):
    kind: str
    label: str
    tokens: int
    since: int | None = None
    """The number of the request that first sent a large part."""


class Context(NamedTuple):
    tokens: int
    counted: bool
    """The provider counted `tokens`. Otherwise they are estimated from the length of the text."""
    cached_tokens: int | None
    parts: list[ContextPart]
    """They add up to `tokens`."""


class InputStep(NamedTuple):
    """One request in the growth of a conversation."""

    number: int
    tokens: int
    cached_tokens: int


def context_of(request: Request) -> Context | None:
    """`None` if neither its prompt nor its tokens are known."""
    size, tokens = request.size or PromptSize(), _input_tokens(request)
    if not tokens:
        return None
    pieces = [
        (ContextPart(UNSEEN, "system prompt, tools and what came before", 0), size.unseen),
        (ContextPart(TOOLS, "tool definitions", 0), size.tools),
        (ContextPart(SYSTEM, "system prompt", 0), size.system),
        *((_named(part), part.chars) for part in size.large_parts),
        (ContextPart(MESSAGES, "other messages" if size.large_parts else "messages", 0), size.small_parts),
    ]
    scale = tokens_a_char(request)
    ends = [0, *(round(chars * scale) for chars in accumulate(chars for _, chars in pieces))]
    parts = [part._replace(tokens=end - start) for (part, _), (start, end) in zip(pieces, pairwise(ends), strict=True)]
    parts.append(ContextPart(UNSEEN, "not in the request's text", tokens - ends[-1]))
    parts = [part for part in parts if part.tokens > 0]
    return Context(tokens, bool(request.input_tokens), request.cached_tokens, parts)


def growth(run: Run, request: Request) -> list[InputStep]:
    """The input of the requests that led to this one, and its own. Of a very long conversation, the latest."""
    steps: list[InputStep] = []
    link: Request | None = request
    while link and len(steps) < _MOST_STEPS:
        steps.append(InputStep(link.number, _input_tokens(link), link.cached_tokens or 0))
        link = run.request(link.follows)
    return [step for step in reversed(steps) if step.tokens]


def tokens_a_char(request: Request) -> float:
    """Capped, because more tokens than characters means that the provider also counted a file or a hosted tool."""
    chars = request.size.total if request.size else 0
    return min(_input_tokens(request) / chars, _MOST_TOKENS_A_CHAR) if chars else 0.0


def _input_tokens(request: Request) -> int:
    return request.input_tokens or (request.size.total // CHARS_A_TOKEN if request.size else 0)


def _named(part: LargePart) -> ContextPart:
    if part.tool:
        return ContextPart(RESULT, f"result of {part.tool}", 0, part.source[0])
    return ContextPart(LONG_TEXT, f"long {part.role} message", 0, part.source[0])
