"""What a provider bills for one request."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from toolwatch.protocol.events import payload
from toolwatch.values.json_data import as_number

_XAI_TICKS_PER_DOLLAR = 10**10


class Reported(NamedTuple):
    """A reply's own usage, from which `genai-prices` reads how the tokens divide into text, audio, images and video."""

    provider: str
    flavor: str
    """With `provider`, names the reader in `genai-prices` that understands `reply`."""
    reply: dict[str, Any]


@dataclass
class BilledUsage:
    """`None` is unknown. The parsers read the totals themselves, so that a row need not wait for the price list."""

    input_tokens: int | None = None
    """Those read from the cache and written to it are included."""
    output_tokens: int | None = None
    """Reasoning is included."""
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    unlisted_output_tokens: int = 0
    """Billed as output, but shown by the reply only as a gap in its total: Gemini's thinking in Chat Completions."""
    extras: dict[str, int] = field(default_factory=dict)
    """What has a rate of its own, named as in `genai-prices`: `web_searches`, or a part of the tokens above, such as
    `output_image_tokens`. One that has no rate in the price list is reported as unpriced."""
    tier: dict[str, str] = field(default_factory=dict)
    """What picks among a model's prices, such as `{"service_tier": "flex"}`."""
    reported: Reported | None = None
    stated_usd: float | None = None
    declined: bool = False
    """Anthropic refused before any output. It bills that for some reasons of refusal, and not for others."""
    stages: list[tuple[str | None, "BilledUsage"]] = field(default_factory=list)
    """Where the provider ran a model several times for one request: each run's usage, and its model if that is another.
    The token counts above are then their sums."""

    def add_extras(self, **counts: int | None) -> None:
        self.extras |= {name: number for name, number in counts.items() if number}


def stated_cost(usage: dict[str, Any]) -> float | None:
    """The dollars that a reply's `usage` says were charged, as OpenRouter, Perplexity and xAI do."""
    if (ticks := _amount(usage.get("cost_in_usd_ticks"))) is not None:
        return ticks / _XAI_TICKS_PER_DOLLAR
    cost = _amount(payload(usage.get("cost")).get("total_cost", usage.get("cost")))
    if cost is not None and usage.get("is_byok"):
        # With the user's own key, OpenRouter's cost is only its fee, and the model's provider charges the rest.
        upstream = _amount(payload(usage.get("cost_details")).get("upstream_inference_cost"))
        return None if upstream is None else cost + upstream
    return cost


def _amount(value: object) -> float | None:
    number = as_number(value)
    return number if number is not None and number >= 0 else None
