"""One process's HTTP exchanges with models, as events."""

from time import perf_counter

from toolwatch.core.events import Sink, logger
from toolwatch.core.traffic import HttpStep
from toolwatch.sources.model_apis.history import History
from toolwatch.sources.model_apis.prices import CostReporter
from toolwatch.sources.model_apis.request import OpenRequest


class ModelTraffic:
    """Several threads may call `read` at once, each for its own exchanges. Costs reach `put` from a further thread."""

    def __init__(self, put: Sink) -> None:
        self._put = put
        self._history = History()
        self._costs = CostReporter(put)
        self._open: dict[str, OpenRequest] = {}

    def read(self, step: HttpStep) -> None:
        """Report what a step shows. It never raises, since under `watch()` it runs in the program's own thread."""
        try:
            self._read(step)
        except Exception:
            logger.debug("A step of a model request could not be read", exc_info=True)

    def close(self) -> None:
        """The process has ended: interrupt its open requests, and return once every cost has been reported."""
        for exchange in list(self._open):
            self.read(HttpStep("end", exchange, perf_counter(), details={"closed": True}))
        self._costs.close()

    def _read(self, step: HttpStep) -> None:
        if step.kind == "request":
            self._open[step.exchange] = OpenRequest(step, self._put, self._history, self._costs)
            return
        if (request := self._open.get(step.exchange)) is None:
            return
        if step.kind == "response":
            request.read_head(step)
        elif step.kind == "data":
            request.read_body(step)
        # A program may stop reading at the stream's last event, and never close it.
        if step.kind != "end" and not request.reply_is_over:
            return
        if self._open.pop(step.exchange, None) is not None:  # Another thread may be closing it too.
            request.end(step.time, step.details or {})
