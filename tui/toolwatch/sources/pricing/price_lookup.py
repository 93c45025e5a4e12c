"""What a request cost: as its provider states, or else by the price list that comes with `genai-prices`.

A figure is whole, or it says what it leaves out. Nothing is downloaded. The code also runs with the old `genai-prices`
that Pydantic AI 1.x needs, which knows no tiers and no fees.
"""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from toolwatch.protocol.events import logger
from toolwatch.protocol.payloads import CostMetadata
from toolwatch.sources.pricing.usage import BilledUsage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_STANDARD_TIERS = {"default", "standard", "auto", "on_demand", "unspecified", "global", "not_available"}
_DEARER_TIERS = {"priority", "fast", "ultrafast", "optimized"}
_HALF_PRICE_FLEX = {"openai", "azure", "google", "aws"}
_REGIONAL_SURCHARGE = 1.1
_OPENAI_REGION = re.compile(r"^https://\w+\.(?=api\.openai\.com/)")
_SURCHARGED_OPENAI_MODEL = re.compile(r"gpt-(5\.[4-9]|[6-9])")  # Those released since March 2026.
_VERTEX_REGION = re.compile(r"https://((?!global-)[\w-]+-aiplatform|aiplatform\.\w+\.rep)\.googleapis\.com/")
# Claude from 4.5 and Gemini from 3 on. Older models cost the same in every region.
_SURCHARGED_VERTEX_MODEL = re.compile(r"claude-([a-z]+-)?(4[-.][5-9]\b|[5-9])|gemini-[3-9]")
# From December 2026 the list has the prices of the models to which the Gemini API reroutes 2.5. Vertex AI does not.
_BEFORE_GEMINI_REROUTING = datetime(2026, 11, 30, tzinfo=UTC)


class Cost(NamedTuple):
    usd: float | None = None
    unpriced: str | None = None
    """The billable usage that `usd` leaves out, or why there is no figure."""
    stated: bool = False

    def as_metadata(self, request_id: str) -> CostMetadata:
        metadata: CostMetadata = {"request_id": request_id}
        if self.usd is not None:
            metadata["cost_usd"] = self.usd
        if self.stated:
            metadata["stated"] = True
        if self.unpriced:
            metadata["unpriced"] = self.unpriced
        return metadata


def price(model: str, usage: BilledUsage, *, provider: str | None = None, url: str | None = None) -> Cost:
    """The cost at `provider` (such as `anthropic` or `openai`), or else at the provider that owns `url`.

    A model's name alone is not enough: the same model is free on one's own machine. The first estimate takes about
    0.3 s, to load the price list.
    """
    if usage.stated_usd is not None:
        return Cost(usage.stated_usd, stated=True)
    if usage.stages:
        return _total([price(other or model, stage, provider=provider, url=url) for other, stage in usage.stages])
    if usage.declined:
        return Cost(0.0, "a refusal, which may be free")
    if usage.input_tokens is None or usage.output_tokens is None:
        return Cost(unpriced="a reply without token counts")
    address = public_address(url or "")
    if address and _has_regional_surcharge(model, address):
        usage = replace(usage, tier=usage.tier | {"inference_geo": "regional"})
    address = address and _OPENAI_REGION.sub("https://", address)
    place: dict[str, Any] = {"provider_id": provider} if provider else {"provider_api_url": address}
    if address and "aiplatform." in address and "gemini-2.5" in model:
        place["genai_request_timestamp"] = _BEFORE_GEMINI_REROUTING
    try:
        if provider or address:
            return _estimate(model, usage, place)
    except LookupError:
        logger.debug("No price for %s", model, exc_info=True)
    except (ValueError, TypeError, ArithmeticError):
        logger.debug("The usage of %s could not be priced", model, exc_info=True)
        return Cost(unpriced="token counts that contradict each other")
    return Cost(unpriced=f"no price for {model}")


def load_price_list() -> None:
    """So that the first reply under `--max-cost` does not hold up the next request."""
    price("gpt-4o", BilledUsage(1, 1), url="https://api.openai.com/v1")


def public_address(url: str) -> str | None:
    """`url` as the price list spells it. It is `None` for a bare name or an IP address, which no provider has."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    try:
        ip_address(host)
    except ValueError:
        return f"https://{host}{parts.path}" if "." in host else None
    return None


def _has_regional_surcharge(model: str, address: str) -> bool:
    if _VERTEX_REGION.match(address):
        return bool(_SURCHARGED_VERTEX_MODEL.search(model))
    return bool(_OPENAI_REGION.match(address) and _SURCHARGED_OPENAI_MODEL.match(model))


def _total(costs: list[Cost]) -> Cost:
    figures = [cost.usd for cost in costs if cost.usd is not None]
    reasons = dict.fromkeys(cost.unpriced for cost in costs if cost.unpriced)
    return Cost(sum(figures) if figures else None, ", ".join(reasons) or None)


def _estimate(model: str, usage: BilledUsage, place: dict[str, Any]) -> Cost:
    import genai_prices

    listed = _look_up(model, **place)
    context, factor, unlisted_tiers = _tier_prices(usage.tier, listed)
    if not _DEARER_TIERS.issuperset(unlisted_tiers):  # The standard price would not even be a lower bound.
        return Cost(unpriced=f"no price for {model} in the {unlisted_tiers[0]} tier")
    counts, left_out = _billable_counts(usage, listed)
    left_out += [f"the surcharge of the {tier} tier" for tier in unlisted_tiers]
    options: dict[str, Any] = place | ({"price_context": context} if context else {})
    try:
        bill = genai_prices.calc_price(genai_prices.Usage(**_media_counts(usage) | counts), model, **options)
    except ValueError:  # Such as audio beside cached tokens, with no count of the audio that was cached.
        bill = genai_prices.calc_price(genai_prices.Usage(**counts), model, **options)
        left_out.append("the higher rate of audio and images")
    for_tokens = bill.input_price + bill.output_price
    return Cost(float(for_tokens) * factor + float(bill.total_price - for_tokens), ", ".join(left_out) or None)


@lru_cache(maxsize=256)
def _look_up(model: str, **place: Any) -> "PriceCalculation":
    """The model's entry in the price list."""
    import genai_prices

    return genai_prices.calc_price(genai_prices.Usage(), model, **place)


def _tier_prices(tier: dict[str, str], listed: "PriceCalculation") -> tuple[dict[str, str], float, list[str]]:
    """What selects the tier's prices in the list, a factor on the price of tokens, and the tiers that have neither."""
    variants = [variant.when for variant in getattr(listed.model, "price_variants", None) or ()]
    context: dict[str, str] = {}
    factor, unlisted = 1.0, []
    for name, value in tier.items():
        if not value or value in _STANDARD_TIERS:
            continue
        if {name: value} in variants:
            context[name] = value
        elif name == "inference_geo":
            factor *= _REGIONAL_SURCHARGE
        elif value == "flex" and {"processing": "batch"} in variants and listed.provider.id in _HALF_PRICE_FLEX:
            context["processing"] = "batch"  # Flex has the rates of batches, which do not always halve cached input.
        elif value == "flex" and listed.provider.id in _HALF_PRICE_FLEX:
            factor /= 2
        else:
            unlisted.append(value)
    return context, factor, unlisted


def _billable_counts(usage: BilledUsage, listed: "PriceCalculation") -> tuple[dict[str, Any], list[str]]:
    """The counts that the model has rates for, and the names of those that it has none for."""
    counts = {
        "input_tokens": usage.input_tokens or 0,
        "output_tokens": (usage.output_tokens or 0) + usage.unlisted_output_tokens,
        "cache_read_tokens": usage.cached_tokens or 0,
        "cache_write_tokens": usage.cache_write_tokens or 0,
    }
    left_out = []
    for name, number in usage.extras.items():
        rate = name.replace("_tokens", "_mtok") if name.endswith("_tokens") else f"{name}_kcount"
        if getattr(listed.model_price, rate, None) is not None:
            counts[name] = number
            continue
        left_out.append(name.replace("_", " "))
        if name.startswith("output_"):  # They may be cheaper than text, and the figure must stay a lower bound.
            counts["output_tokens"] -= number
    return counts, left_out


def _media_counts(usage: BilledUsage) -> dict[str, Any]:
    """How many of the tokens are audio, images or video, as `genai-prices` reads them from the reply."""
    import genai_prices

    if usage.reported:
        provider, flavor, reply = usage.reported
        with suppress(ValueError, AttributeError):  # It raises the second where a name is not text.
            read = genai_prices.extract_usage(reply, provider_id=provider, api_flavor=flavor).usage
            return {name: number for name, number in vars(read).items() if re.search("audio|image|video", name)}
    return {}
