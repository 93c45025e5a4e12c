"""What a request in another agent's file would cost at list prices.

A file can hold ten thousand requests, and the price list takes too long over each. Among requests of about one size,
the cost is a sum of counts times rates, so the list is asked only for the rates.
"""

import math
from dataclasses import replace
from functools import lru_cache
from operator import mul

from toolwatch.sources.pricing.price_lookup import Cost, price
from toolwatch.sources.pricing.usage import BilledUsage

_SIZE_STEP = 25_000
_SAMPLE = 1_000
_NO_OUTPUT_COUNT = "output that the file does not count"


def list_price(model: str, usage: BilledUsage, provider: str) -> Cost:
    """Where the output is unknown, the input is still priced."""
    given, cached, written = usage.input_tokens, usage.cached_tokens or 0, usage.cache_write_tokens or 0
    if given and usage.output_tokens is None:
        cost = list_price(model, replace(usage, output_tokens=0), provider)
        return cost._replace(unpriced=cost.unpriced or _NO_OUTPUT_COUNT)
    if given and given >= cached + written and not (usage.stages or usage.declined) and usage.stated_usd is None:
        size = math.ceil(given / _SIZE_STEP) * _SIZE_STEP
        if found := _rates(model, provider, size, tuple(usage.tier.items()), tuple(usage.extras)):
            rates, sample = found
            counts = (given, usage.output_tokens, cached, written, *usage.extras.values())
            return Cost(round(sum(map(mul, rates, counts)), 10), sample.unpriced) if rates else sample
    return price(model, usage, provider=provider)


@lru_cache(maxsize=4_096)
def _rates(
    model: str, provider: str, size: int, tier: tuple[tuple[str, str], ...], extras: tuple[str, ...]
) -> tuple[list[float], Cost] | None:
    """What one more of each count adds, and the cost of a sample request. A model with no price has no rates.

    It is `None` if the higher rates for long prompts begin within this step of sizes.
    """

    def cost(given: int, output: int = 0, cached: int = 0, written: int = 0, *more: int) -> Cost:
        usage = BilledUsage(
            given, output, cached, written, extras=dict(zip(extras, more, strict=False)), tier=dict(tier)
        )
        return price(model, usage, provider=provider)

    counts = [size, *[2 * _SAMPLE] * 3, *[_SAMPLE] * len(extras)]
    if (sample := cost(*counts)).usd is None:
        return [], sample
    smaller = (cost(*counts[:at], count - _SAMPLE, *counts[at + 1 :]) for at, count in enumerate(counts))
    rates = [(sample.usd - (less.usd or 0.0)) / _SAMPLE for less in smaller]
    smallest = size - _SIZE_STEP + 1
    return (rates, sample) if math.isclose(cost(smallest).usd or 0.0, smallest * rates[0], rel_tol=1e-6) else None
