"""Reporting what requests cost."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from toolwatch.gate.settings import GivenPrice
from toolwatch.protocol.events import Sink, StreamEvent, StreamEventType
from toolwatch.sources.pricing.price_lookup import Cost, price, public_address
from toolwatch.sources.pricing.usage import BilledUsage


class Bill(NamedTuple):
    asked_model: str
    model: str
    usage: BilledUsage
    url: str


class CostReporter:
    """Sends MODEL_COST events from a thread of its own, so that nobody waits for the price list to load."""

    def __init__(self, put: Sink, given_prices: Mapping[str, GivenPrice]) -> None:
        self._put, self._given_prices = put, given_prices
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="toolwatch-prices")

    def cost_of(self, bill: Bill) -> Cost:
        """What the provider states comes first, then `--price`, then the price list."""
        usage, rates = bill.usage, self._rates(bill)
        if not rates or usage.stated_usd is not None or usage.input_tokens is None or usage.output_tokens is None:
            return price(bill.model, usage, url=bill.url)
        cached = min(usage.cached_tokens or 0, usage.input_tokens)
        written = usage.output_tokens + usage.unlisted_output_tokens
        usd = ((usage.input_tokens - cached) * rates.input + cached * rates.cached + written * rates.output) / 1e6
        fees = [name.replace("_", " ") for name in usage.extras if not name.endswith("_tokens")]
        return Cost(usd, ", ".join(fees) or None)

    def report(self, request_id: str, bill: Bill, known: Cost | None = None) -> None:
        """A local server has no bill to report, unless it states one or was given a price."""
        if bill.usage.stated_usd is None and not public_address(bill.url) and not self._rates(bill):
            return
        if known:
            self.send(request_id, known)
        else:
            self._worker.submit(lambda: self.send(request_id, self.cost_of(bill)))

    def send(self, request_id: str, cost: Cost) -> None:
        self._put(StreamEvent(StreamEventType.MODEL_COST, None, metadata=cost.as_metadata(request_id)))

    def close(self) -> None:
        """Return once every cost has been sent."""
        self._worker.shutdown()

    def _rates(self, bill: Bill) -> GivenPrice | None:
        return self._given_prices.get(bill.model) or self._given_prices.get(bill.asked_model)
