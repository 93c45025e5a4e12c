"""What the gate knows of a request, and what it needs of a replay."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Protocol

from toolwatch.protocol.http_steps import GivenReply


class GatedRequest(NamedTuple):
    id: str
    """Its `request_id` in the run's events."""
    api: str
    url: str
    body: bytes
    fields: dict[str, Any]
    """The body, as `parse_body` has split it. A poll has none, nor has a request whose `api` is "unread"."""


class Replayed(NamedTuple):
    """A recorded reply that answers a request."""

    reply: GivenReply
    saved_usd: float | None = None
    """What it once cost."""
    reused: bool = False
    """It was the reply to a request that differs from this one."""


class Miss(NamedTuple):
    """The recording has no reply to a request."""

    difference: str
    """In a few words, such as "the result of convert"."""
    diff: str = ""
    can_reuse: bool = False


class ReplayPolicy(Protocol):
    """The gate calls it under its own lock. Each method returns `None` for a request that goes to the provider."""

    placeholders: Mapping[str, str]
    """Environment variables that stand in for missing keys, without which an SDK would not start."""

    def answer(self, request: GatedRequest) -> Replayed | Miss | None:
        """It is asked again about a request that has missed, after any miss has been decided."""

    def decide(self, request: GatedRequest, choice: Literal["live", "reuse"]) -> Replayed | Miss | None:
        """Act on the person's choice, or that of `--on-miss`, for a request that has missed."""


class FinishedExchange(NamedTuple):
    """A model request and the raw response that the program got, from a provider or a replay."""

    request: GatedRequest
    status: int | None
    """`None` if no response came."""
    headers: dict[str, str]
    body: bytes
    """Decompressed."""
    error: str | None
    """The connection's error, if it failed."""
    closed: bool
    """The program stopped reading before the reply's end."""
    replayed: bool
