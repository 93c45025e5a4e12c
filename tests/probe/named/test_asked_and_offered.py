import json

import pytest

from tests.support.api_replies import CALL, REPLIES
from tests.support.bedrock_frames import FRAMES
from toolwatch.core.feed.failures import failure_in
from toolwatch.probe.named.offers import Offer, offers_in
from toolwatch.probe.turns.asked import asked_in

SCHEMA = {"type": "object", "properties": {"shelf": {"type": "string"}}}
SCAN = {"name": "scan", "description": "Scan a shelf.\nSlowly."}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", REPLIES)
def test_the_call_is_read_from_every_api(api, stream):
    asked = asked_in(b"".join(REPLIES[api](stream).pieces))
    assert [(one.name, one.arguments) for one in asked] == [("scan", CALL["arguments"])]


def test_the_call_is_read_from_bedrocks_binary_frames():
    assert [(one.name, one.arguments) for one in asked_in(b"".join(FRAMES))] == [("scan", CALL["arguments"])]


def test_tools_that_a_reply_only_repeats_or_quotes_are_not_asked_for():
    call = {"type": "function", "function": SCAN}
    assert asked_in(json.dumps({"tools": [call], "tool_choice": call, "text": json.dumps(call)}).encode()) == []


@pytest.mark.parametrize(
    "tools",
    [
        {"tools": [{"type": "function", "function": SCAN | {"parameters": SCHEMA}}]},
        {"tools": [SCAN | {"type": "function", "parameters": SCHEMA}, {"type": "web_search"}]},
        {"tools": [SCAN | {"input_schema": SCHEMA}]},
        {"tools": [{"functionDeclarations": [SCAN | {"parametersJsonSchema": SCHEMA}]}]},
        {"toolConfig": {"tools": [{"toolSpec": SCAN | {"inputSchema": {"json": SCHEMA}}}]}},
    ],
)
def test_the_offer_is_read_from_every_api(tools):
    request = {"messages": [{"content": '{"tools": [{"name": "quoted"}]}'}]} | tools
    assert list(offers_in(json.dumps(request).encode())) == [Offer("scan", frozenset({"shelf"}), "Scan a shelf.")]


def test_haystacks_wording_fails_only_an_inferred_call():
    text = "Failed to invoke Tool `scan` with parameters {'shelf': 'south'}. Error: no such shelf"
    assert failure_in(text, errors_as_text=True) == "no such shelf"
    assert failure_in(text) is None


def test_the_last_line_of_a_deepagents_command_fails_its_call():
    assert failure_in("boom\n\nExit code: 1\n[Command failed with exit code 1]") == "exit status 1: boom"
