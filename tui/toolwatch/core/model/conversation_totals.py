"""The running totals of one conversation. They stay right when its old calls are dropped."""

from dataclasses import dataclass, field

from toolwatch.core.model.statistics import Usage


@dataclass(slots=True)
class ConversationTotals:
    """A sub-agent's conversation is one of its own, and is not counted in that of its caller."""

    id: str
    """That of its first request."""
    number: int
    """Its place in start order, from 1."""
    title: str | None = None
    """Its first user message."""
    question: str | None = None
    """The last user message of its first request. It is not the title where examples or documents come first."""
    group: str | None = None
    requests: int = 0
    calls: int = 0
    """Its finished tool calls."""
    failed: int = 0
    """Its tool calls that failed or were interrupted, and its requests that did and were not tried again."""
    usage: Usage = field(default_factory=Usage)
    started: float | None = None
    ended: float | None = None
    """When the latest of its calls and requests ended."""
    last_request: str | None = None
    last_failed: bool = False
    """Its last request failed or was interrupted."""
    answer: str | None = None
    """The text of its last reply, unless that asked for a tool."""
    whole: bool = True
    """False if it was forgotten and then went on, so that every figure is a lower bound."""
