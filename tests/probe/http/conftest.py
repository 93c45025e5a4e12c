import pytest

from tests.support.api_replies import requests_in
from tests.support.linked import linked_to, listeners_attached
from tests.support.reply_server import ReplyServer


@pytest.fixture
def api():
    with ReplyServer() as server:
        yield server


@pytest.fixture
def seen():
    """A function that gives the model requests so far."""
    events = []
    with linked_to(events.append), listeners_attached():
        yield lambda: requests_in(events)
    assert [event.content for event in events if event.type == "notice"] == []
