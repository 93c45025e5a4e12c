"""What is measured of a prompt. It is small, so a request keeps it after the budget has dropped its messages."""

from typing import NamedTuple

LARGE_CHARS = 4_000
CHARS_A_TOKEN = 4
"""About right for English and for code."""
FILE_CHARS = 1_000 * CHARS_A_TOKEN
"""What a picture or another file is taken to weigh. Its bytes say little about its tokens."""


class LargePart(NamedTuple):
    """A result or a text of at least `LARGE_CHARS`."""

    at: int
    """The place of its message in the request."""
    chars: int
    tool: str | None
    """The tool that returned it, if it is a result."""
    role: str
    source: tuple[int, int]
    """The number of the request that first sent it, and its place among that request's new parts."""


class PromptEdit(NamedTuple):
    """The first place where a prompt differs from the one that it carries on from. A cache is of no use past it."""

    where: str
    before: str
    after: str
    """The text that changed, with a little around it."""


class PromptSize(NamedTuple):
    """In characters, as it was sent."""

    system: int = 0
    tools: int = 0
    small_parts: int = 0
    """The messages, apart from `large_parts`."""
    large_parts: tuple[LargePart, ...] = ()
    """In the order in which they were sent."""
    unseen: int = 0
    """What a transcript counts but does not show, such as the system prompt and the tools."""

    @property
    def total(self) -> int:
        return self.system + self.tools + self.small_parts + self.unseen + sum(part.chars for part in self.large_parts)
