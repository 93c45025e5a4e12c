import gzip
import json
import socket
import sys
from pathlib import Path
from typing import Literal

import pytest

from demo_tools import compress_file
from tests.support import model_server
from tests.support.api_replies import DONE, chat_chunk, chat_message, requests_in
from tests.support.linked import linked_to, listeners_attached
from tests.support.reply_server import ReplyServer, events, whole
from toolwatch import Agent, Run, fold
from toolwatch.usage_error import UsageError


def count(folder: Path, json: Literal["flat", "deep"] = "flat", limit: int | None = None, note=""):
    """Count a folder's files.

    Args:
        folder (Path): where to look
        limit: when to stop
    """
    return f"{folder.name} {json} {limit!r}"


def run_of(agent):
    events = []
    agent.stream_emitter.add_callback(events.append)
    agent.start("Go.")
    return fold(Run(), events)


def test_the_documented_example_runs(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.log").write_text("line\n" * 1000)
    server.script = [[("compress_file", {"path": "data.log"})], "It is compressed."]
    on_event = (events := []).append

    agent = Agent(name="File Manager", instructions="Compress files on request.", tools=[compress_file], stream=True)
    agent.stream_emitter.add_callback(on_event)
    assert agent.start("Compress data.log") == "It is compressed."

    assert gzip.decompress(Path("data.log.gz").read_bytes()) == Path("data.log").read_bytes()
    assert [event.content for event in events if event.type == "delta_text"] == ["It is c", "ompress", "ed."]
    assert [call.fraction for call in fold(Run(), events).calls.values()] == [1.0]
    assert server.requests[0]["messages"][0] == {"role": "system", "content": "Compress files on request."}


@pytest.mark.parametrize("stream", [True, False])
def test_fragments_are_joined_by_index_and_arguments_get_their_types(server, stream):
    server.script = [
        [("count", {"folder": "a/north", "limit": "3"}, "x"), ("count", {"folder": "south"}, "y")],
        "Over.",
    ]
    run = run_of(Agent(tools=[count], stream=stream))
    assert (run.counts["done"], run.answer) == (2, "Over.")
    told = [(message["tool_call_id"], message["content"]) for message in server.requests[-1]["messages"][2:]]
    assert told == [("x", "north flat 3"), ("y", "south flat None")]
    assert server.requests[0].get("stream", False) == stream


def test_calls_that_all_have_index_0_are_told_apart_by_id(server, monkeypatch):
    def whole_calls(message):
        yield {"content": message["content"], "reasoning_content": "Hm."}
        yield from ({"tool_calls": [call | {"index": 0}]} for call in message.get("tool_calls", []))

    monkeypatch.setattr(model_server, "_deltas", whole_calls)
    server.script = [[("count", {"folder": "north"}), ("count", {"folder": "south"})], "Over."]
    run = run_of(Agent(tools=[count]))
    assert server.tool_results() == ["north flat None", "south flat None"]
    assert [(reply.text, reply.reasoning) for reply in run.replies[-2:]] == [("Hm.", True), ("Over.", False)]


def test_a_request_over_http_is_one_row_with_the_agents_name(server):
    server.script = [[("count", {"folder": "north"})], "Over."]
    with linked_to((seen := []).append), listeners_attached():
        Agent("clerk", tools=[count], model="local").start("Go.")
    rows = [(row.agent, row.start["model"], row.state, row.text) for row in requests_in(seen)]
    assert rows == [("clerk", "local", "done", ""), ("clerk", "local", "done", "Over.")]


@pytest.fixture
def api(monkeypatch):
    with ReplyServer() as api:
        monkeypatch.setenv("OPENAI_BASE_URL", api.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
        yield api


def test_azures_chunks_without_a_delta_are_skipped(api):
    filtered = chat_chunk() | {"choices": [{"index": 0, "content_filter_results": {}}]}
    api.replies = [events(chat_chunk() | {"choices": []}, chat_chunk(content="Hi"), filtered, DONE)]
    assert Agent().start("Go.") == "Hi"


@pytest.mark.parametrize("stream", [True, False])
def test_reasoning_and_thought_signatures_go_back_with_the_next_request(api, stream):
    signed = {"extra_content": {"google": {"thought_signature": "c2lnbmVk"}}}
    call = {"id": "c1", "type": "function", "function": {"name": "count", "arguments": '{"folder": "a"}'}, **signed}
    said = {"role": "assistant", "content": None, "reasoning_content": "Hm, so.", "tool_calls": [call], **signed}
    api.replies = [whole(chat_message(**said)), whole(chat_message(content="Over."))]
    if stream:
        chunks = chat_chunk(reasoning_content="Hm, "), chat_chunk(**said | {"reasoning_content": "so."})
        api.replies = [events(*chunks, DONE), events(chat_chunk(content="Over."), DONE)]
    assert Agent(tools=[count], stream=stream).start("Go.") == "Over."
    assert json.loads(api.requests[1][2])["messages"][1] == said


def test_calls_with_neither_an_index_nor_an_id_stay_apart(api):
    calls = [{"id": "", "function": {"name": "count", "arguments": json.dumps({"folder": name})}} for name in "ab"]
    api.replies = [events(*(chat_chunk(tool_calls=[call]) for call in calls), DONE), events(DONE)]
    assert run_of(Agent(tools=[count])).counts["done"] == 2


def test_a_schema_comes_from_the_signature_and_the_docstring(server):
    run_of(Agent(tools=[count]))
    function = server.requests[0]["tools"][0]["function"]
    properties = function["parameters"]["properties"]
    assert function["description"].startswith("Count a folder's files.")
    assert (list(properties), function["parameters"]["required"]) == (["folder", "json", "limit", "note"], ["folder"])
    assert (properties["folder"]["type"], properties["folder"]["description"]) == ("string", "where to look")
    assert (properties["json"]["enum"], properties["limit"]["description"]) == (["flat", "deep"], "when to stop")


def test_bad_calls_go_back_as_errors_in_a_conversation_that_is_valid(server):
    server.script = [[("count", {"folder": "a", "json": "wide"}), ("count", '{"folder', "")], "Over."]
    assert run_of(Agent(tools=[count])).counts["error"] == 2
    wrong, broken = server.tool_results()
    assert wrong == "Error: wrong arguments: json: Input should be 'flat' or 'deep'"
    assert broken.startswith("Error: the arguments are not valid JSON")
    _, asked, _, answered = server.requests[-1]["messages"]
    assert asked["tool_calls"][1]["function"]["arguments"] == "{}"
    assert asked["tool_calls"][1]["id"] == answered["tool_call_id"] != ""


def test_the_model_is_the_given_one_else_the_environments_else_the_default(server, monkeypatch):
    monkeypatch.delenv("OPENAI_MODEL", raising=False)
    Agent().start("Go.")
    monkeypatch.setenv("OPENAI_MODEL", "local")
    Agent().start("Go.")
    Agent(model="given").start("Go.")
    assert [request["model"] for request in server.requests] == ["gpt-4o-mini", "local", "given"]


def test_a_missing_key_is_named(server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(UsageError, match="OPENAI_API_KEY is not set"):
        Agent().start("Go.")


def test_a_missing_extra_is_named(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(UsageError, match="pip install openai"):
        Agent().start("Go.")


def test_a_parameter_that_json_cannot_hold_is_named(server):
    def send(over: socket.socket):
        pass

    with pytest.raises(UsageError, match=r"parameters of send cannot be described .*socket"):
        Agent(tools=[send]).start("Go.")
