"""One watched process, as the viewer sees it."""

from toolwatch.core.events import Sink, StreamEvent
from toolwatch.core.traffic import HttpStep
from toolwatch.sources.model_apis.traffic import ModelTraffic


class Producer:
    def __init__(self, put: Sink) -> None:
        self._put, self._traffic = put, ModelTraffic(put)

    def send(self, event: StreamEvent) -> None:
        self._put(event)

    def send_http(self, step: HttpStep) -> None:
        self._traffic.read(step)

    def send_secret(self, secret: str) -> None:
        pass

    def close(self) -> None:
        self._traffic.close()
