import pytest

from toolwatch.protocol.http_steps import HttpStep
from toolwatch.sources.model_apis.message_keys import shared_stretches


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (b' { "messages" :\n [ 7, null, {"role": "user", "content": "hi"} ] }', "hi"),
        (b'{"temperature": NaN, "messages": [{"role": "user", "content": "hi"}]}', "hi"),
        (b'{"messages": [{"role": "user", "content": "hi \\ud83d"}]}', "hi "),
        (b'{"messages": [{"role": "user", "content": "hi \xff"}]}', "hi \ufffd"),
    ],
)
def test_a_body_that_is_not_quite_json_keeps_its_messages(exchanges, body, text):
    exchanges.traffic.read(HttpStep("request", "1", 1.0, body, {"api": "chat", "url": "http://127.0.0.1/"}))
    [message] = exchanges.events[0].metadata["messages"]
    assert message["parts"][0]["text"].startswith(text)


@pytest.mark.parametrize("changed", range(1, 39))
def test_a_changed_message_splits_what_is_shared_exactly_there(changed):
    earlier = list(range(40))
    keys = [*earlier[:changed], 99, *earlier[changed + 1 :]]
    assert shared_stretches(keys, earlier) == [(0, 0, changed), (changed + 1, changed + 1, 39 - changed)]
