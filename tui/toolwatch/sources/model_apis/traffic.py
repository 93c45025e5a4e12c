"""One process's HTTP exchanges with models, as events."""

from time import perf_counter

from toolwatch.protocol.events import Sink, logger
from toolwatch.protocol.http_steps import HttpStep
from toolwatch.sources.model_apis.content import string
from toolwatch.sources.model_apis.request_events import OpenRequest
from toolwatch.sources.model_apis.response_reader import ResponseReader
from toolwatch.sources.model_apis.sent_messages import SentMessages
from toolwatch.sources.pricing.cost_reporter import CostReporter


class ModelTraffic:
    """Several threads may call `read` at once, each for its own exchanges. Costs reach `put` from a further thread.

    A request is one exchange, unless the provider answers it in the background. Each poll is then a further exchange
    of the same request.
    """

    def __init__(self, put: Sink) -> None:
        self._put = put
        self._sent_messages = SentMessages()
        self._costs = CostReporter(put)
        self._open: dict[str, tuple[OpenRequest, ResponseReader]] = {}
        self._in_background: dict[str, OpenRequest] = {}
        """By the id of the reply."""

    def read(self, step: HttpStep) -> None:
        """Report what a step shows. It never raises, since under `watch()` it runs in the program's own thread."""
        try:
            if step.kind == "request":
                self._begin(step)
            elif exchange := self._open.get(step.exchange):
                self._continue(step, *exchange)
        except Exception:
            logger.debug("A step of a model request could not be read", exc_info=True)

    def close(self) -> None:
        """The process has ended: interrupt its open requests, and return once every cost has been reported."""
        for exchange in list(self._open):
            self.read(HttpStep("end", exchange, perf_counter(), details={"closed": True}))
        for request in list(self._in_background.values()):
            request.end(request.new_reader(), perf_counter(), {"closed": True})
        self._costs.close()

    def _begin(self, step: HttpStep) -> None:
        details = step.details or {}
        if details["api"] == "poll":
            request = self._in_background.get(string(details.get("url")).removesuffix("/cancel").rpartition("/")[2])
        else:
            request = OpenRequest(step, self._put, self._sent_messages, self._costs)
        if request:
            self._open[step.exchange] = request, request.new_reader()

    def _continue(self, step: HttpStep, request: OpenRequest, reader: ResponseReader) -> None:
        if step.kind == "response":
            reader.read_head(step.details or {})
        # A poll that fails says nothing about the reply.
        if request.ended or (request.awaited_id and not reader.is_accepted):
            self._open.pop(step.exchange, None)
            return
        if step.kind == "data":
            reader.read_body(step.body)
        elif step.kind == "end":
            reader.read_rest()
        request.send_deltas(reader, step.time)
        if awaited := request.awaited_id:
            self._in_background[awaited] = request
        # A program may stop reading at the stream's last event, and never close it.
        if step.kind == "end" or reader.reply.over:
            self._open.pop(step.exchange, None)
            if not awaited:
                self._in_background.pop(reader.reply.id or "", None)
                request.end(reader, step.time, step.details or {})
