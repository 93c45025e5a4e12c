"""One process's HTTP exchanges with models, as events."""

from toolwatch.core.events import Sink
from toolwatch.core.traffic import HttpStep


class ModelTraffic:
    def __init__(self, put: Sink) -> None:
        self._put = put

    def read(self, step: HttpStep) -> None:
        """Report what a step shows."""

    def close(self) -> None:
        """The process has ended: interrupt its open requests, and return once every cost has been reported."""
