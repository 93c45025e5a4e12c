import itertools
import json

import pytest

from tests.support.api_replies import requests_in
from toolwatch.protocol.http_steps import HttpStep
from toolwatch.sources.model_apis.traffic import ModelTraffic


class Exchanges:
    """Feeds `ModelTraffic` the steps that the probe would."""

    def __init__(self):
        self.events = []
        self.traffic = ModelTraffic(self.events.append)
        self._numbers = itertools.count(1)

    def begin(self, api, body, url="http://127.0.0.1/models/m:generateContent"):
        exchange = str(next(self._numbers))
        self.traffic.read(HttpStep("request", exchange, 1.0, json.dumps(body).encode(), {"api": api, "url": url}))
        return exchange

    def answer(self, exchange, reply, **how_it_ends):
        self.traffic.read(HttpStep("response", exchange, 2.0, details={"status": reply.status, **reply.headers}))
        for piece in reply.pieces:
            self.traffic.read(HttpStep("data", exchange, 3.0, piece))
        self.traffic.read(HttpStep("end", exchange, 4.0, details=how_it_ends))

    def make(self, api, body, reply, **options):
        """One whole exchange. Returns its request."""
        before = len(self.events)
        self.answer(self.begin(api, body, **options), reply)
        return requests_in(event for event in self.events[before:] if event.type != "model_cost")[0]

    def requests(self):
        self.traffic.close()
        return requests_in(self.events)


@pytest.fixture
def exchanges():
    exchanges = Exchanges()
    yield exchanges
    exchanges.traffic.close()
