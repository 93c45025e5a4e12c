"""Estimating what a request cost, from the price list that comes with `genai-prices`. Nothing is downloaded."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from toolwatch.core.events import Sink, StreamEvent, StreamEventType, logger


@dataclass
class Usage:
    """What a provider bills for. `None` is unknown."""

    input_tokens: int | None = None
    """Those read from the cache and written to it are included."""
    output_tokens: int | None = None
    """Reasoning is included."""
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    cache_write_1h_tokens: int | None = None
    """The part of `cache_write_tokens` that is kept for an hour, at a higher price."""
    web_searches: int | None = None
    tier: Mapping[str, str] = field(default_factory=dict)
    """What picks among a model's prices, such as `{"service_tier": "flex"}`."""


def estimate_cost(model: str, usage: Usage, *, provider: str | None = None, url: str | None = None) -> float | None:
    """The cost in US dollars at `provider` (such as `anthropic` or `openai`), or else at the provider that owns `url`.

    It is `None` where the provider, the model or a token count is unknown. A model's name alone is not enough: the
    same model is free on one's own machine. The first estimate takes about 0.3 s, to load the price list.
    """
    address = None if provider else _public_address(url or "")
    if not (provider or address) or usage.input_tokens is None or usage.output_tokens is None:
        return None
    import genai_prices

    # Only what was used is named: Pydantic AI 1.x holds genai-prices at a version that knows no more than the usual.
    extras: dict[str, Any] = {
        "cache_read_tokens": usage.cached_tokens,
        "cache_write_tokens": usage.cache_write_tokens,
        "cache_write_1h_tokens": usage.cache_write_1h_tokens,
        "web_searches": usage.web_searches,
    }
    where: dict[str, Any] = {"provider_id": provider, "provider_api_url": address, "price_context": usage.tier}
    try:
        billed = genai_prices.Usage(
            input_tokens=usage.input_tokens, output_tokens=usage.output_tokens, **_given(extras)
        )
        price = genai_prices.calc_price(billed, model, **_given(where))
    except (LookupError, ValueError, TypeError):  # Not in the list, counts that contradict each other, or that version.
        logger.debug("No price for %s", model, exc_info=True)
        return None
    return float(price.total_price)


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value}


def _public_address(url: str) -> str | None:
    """`url` as the price list spells it. It is `None` for a bare name or an IP address, which no provider has."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    try:
        ip_address(host)
    except ValueError:
        return f"https://{host}{parts.path}" if "." in host else None
    return None


class CostReporter:
    """Sends MODEL_COST events from a thread of its own, so that nobody waits for the price list to load."""

    def __init__(self, put: Sink) -> None:
        self._put = put
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="toolwatch-prices")

    def report(self, request_id: str, model: str, usage: Usage, url: str) -> None:
        if _public_address(url):
            self._worker.submit(self._report, request_id, model, usage, url)

    def close(self) -> None:
        """Return once every cost has been sent."""
        self._worker.shutdown()

    def _report(self, request_id: str, model: str, usage: Usage, url: str) -> None:
        if (cost := estimate_cost(model, usage, url=url)) is not None:
            metadata = {"request_id": request_id, "cost_usd": cost}
            self._put(StreamEvent(StreamEventType.MODEL_COST, None, metadata=metadata))
