"""Reporting what requests cost."""

from concurrent.futures import ThreadPoolExecutor

from toolwatch.protocol.events import Sink, StreamEvent, StreamEventType
from toolwatch.sources.pricing.price_lookup import price, public_address
from toolwatch.sources.pricing.usage import BilledUsage


class CostReporter:
    """Sends MODEL_COST events from a thread of its own, so that nobody waits for the price list to load."""

    def __init__(self, put: Sink) -> None:
        self._put = put
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="toolwatch-prices")

    def report(self, request_id: str, model: str, usage: BilledUsage, url: str) -> None:
        """A local server has no bill to report, unless it states one."""
        if usage.stated_usd is not None or public_address(url):
            self._worker.submit(self._report, request_id, model, usage, url)

    def close(self) -> None:
        """Return once every cost has been sent."""
        self._worker.shutdown()

    def _report(self, request_id: str, model: str, usage: BilledUsage, url: str) -> None:
        metadata = price(model, usage, url=url).as_metadata(request_id)
        self._put(StreamEvent(StreamEventType.MODEL_COST, None, metadata=metadata))
