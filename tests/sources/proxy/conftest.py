import os
import threading
from types import SimpleNamespace

import pytest

from tests.support.reply_server import ReplyServer
from toolwatch.gate.gate import Gate
from toolwatch.gate.settings import GateSettings
from toolwatch.sources.probes.hub import ProbeHub
from toolwatch.sources.proxy.entrance import PROVIDERS, Entrance
from toolwatch.sources.proxy.server import ProxyServer


@pytest.fixture(autouse=True)
def upstream(monkeypatch):
    """Every base-URL variable leads to this server, so that no test can reach a provider."""
    for name in list(os.environ):
        if name.lower().endswith(("_proxy", "_api_base", "_api_url")):
            monkeypatch.delenv(name)
    with ReplyServer() as server:
        for name in PROVIDERS:
            monkeypatch.setenv(name, server.url + ("/v1" if name == "OPENAI_BASE_URL" else ""))
        yield server


class Events(list):
    """It is the hub's intake."""

    def __init__(self):
        self._changed = threading.Condition()

    def put(self, event):
        with self._changed:
            self.append(event)
            self._changed.notify_all()

    def keep_exchange(self, exchange):
        pass

    def learn_secret(self, secret):
        pass

    def wait_for(self, kind, count=1):
        def found():
            return [event for event in self if event.type.value == kind]

        with self._changed:
            assert self._changed.wait_for(lambda: len(found()) >= count, 60), self
            return found()


@pytest.fixture
def start_proxy():
    """Starts one in this process, with the environment as it is then."""
    started = []

    def start(**settings):
        events, entrance = Events(), Entrance(os.environ, {})
        hub = ProbeHub(events, gate=Gate(GateSettings(**settings), events.put))
        started.append((ProxyServer(entrance, hub), hub))
        url = entrance.variables["OPENAI_BASE_URL"]
        return SimpleNamespace(url=url, chat=f"{url}/chat/completions", events=events, hub=hub, entrance=entrance)

    yield start
    for server, hub in started:
        server.close()
        hub.close()
