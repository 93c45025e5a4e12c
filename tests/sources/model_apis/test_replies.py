import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.api_replies import DONE, REPLIES, TEXT, assert_is_the_whole_reply, chat, chat_chunk, chat_message
from tests.support.reply_server import Reply, events, json_lines, whole
from toolwatch.protocol.http_steps import HttpStep
from toolwatch.sources.model_apis import framing
from toolwatch.sources.model_apis.apis import APIS
from toolwatch.sources.model_apis.response_reader import CUT_SHORT

STREAMED = {"model": "m", "messages": [], "input": [], "contents": [], "stream": True}
URL = "http://127.0.0.1/models/m:streamGenerateContent"


@pytest.fixture
def ask(exchanges):
    return lambda api, reply: exchanges.make(api, STREAMED, reply, url=URL)


@pytest.mark.parametrize("size", [1, 7, 10_000])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("api", REPLIES)
def test_a_stream_may_be_cut_into_chunks_anywhere(ask, api, newline, size):
    reply = REPLIES[api](True)
    newline = b"\n" if (api, newline) == ("ollama", b"\r") else newline  # JSON Lines never end in a bare CR.
    body = b"".join(reply.pieces).replace(b"\n", newline)
    pieces = [body[at : at + size] for at in range(0, len(body), size)]
    assert_is_the_whole_reply(ask(api, replace(reply, pieces=pieces)))


def test_the_deltas_of_one_chunk_are_one_event(ask, exchanges):
    ask("chat", Reply([b": waiting\n\n" + b"".join(chat(True).pieces)]))
    assert [event.content for event in exchanges.events[1:-1]] == ["Which shelf?", TEXT, None]


@pytest.mark.parametrize("api", REPLIES)
def test_a_stream_that_just_stops_has_failed_and_its_counts_are_unknown(ask, api):
    reply = REPLIES[api](True)
    request = ask(api, replace(reply, pieces=[*reply.pieces[:2], reply.pieces[2][:-9]]))
    assert (request.error, set(request.end) - {"model", "response_id"}) == (CUT_SHORT, {"request_id", "status"})


@pytest.mark.parametrize(
    ("api", "reply", "error"),
    [
        ("chat", whole({"error": {"message": "No."}}, 400), "No."),
        ("chat", whole({"error": {"message": "Failed", "metadata": {"raw": "Busy."}}}, 429), "Failed: Busy."),
        ("chat", whole({"object": "error", "message": "No."}, 400), "No."),
        ("chat", whole({"detail": "No."}, 404), "No."),
        ("chat", whole({"error": {"message": "No."}}), "No."),
        ("chat", Reply([b"upstream is down\n"], status=503), "upstream is down"),
        ("chat", Reply([b"<html>...</html>"], status=502), "Bad Gateway"),
        ("chat", events(chat_chunk("content_filter"), DONE), "stopped by the provider's content filter"),
        ("anthropic", events({"type": "error", "error": {"message": "Overloaded"}}), "Overloaded"),
        ("responses", events({"type": "error", "message": "No."}), "No."),
        ("responses", events({"type": "response.failed", "response": {"error": {"message": "No."}}}), "No."),
        ("gemini", whole([{"error": {"message": "No."}}], 429), "No."),
        ("gemini", whole({"promptFeedback": {"blockReason": "SAFETY"}}), "the prompt was blocked: SAFETY"),
        ("gemini", whole({"candidates": [{"finishReason": "RECITATION"}]}), "the model stopped: RECITATION"),
        ("ollama", json_lines({"error": "out of memory"}), "out of memory"),
        ("ollama", whole({"error": "no such model"}, 404), "no such model"),
    ],
)
def test_a_failure_has_the_providers_message(ask, api, reply, error):
    request = ask(api, reply)
    assert (request.state, request.error, request.end["status"]) == ("error", error, reply.status)


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        (whole({}, 429, retry_after="8"), 8),
        (whole({}, 429, retry_after="1", retry_after_ms="250"), 0.25),
        (whole({}, 429, retry_after="Wed, 21 Oct 2015 07:28:00 GMT"), 0),
        (whole({}, 429, retry_after="nan"), None),
        (whole({"error": {"message": "Quota.", "details": [{}, {"retryDelay": "12.5s"}]}}, 429), 12.5),
    ],
)
def test_the_wait_before_a_retry(ask, reply, seconds):
    assert ask("gemini", reply).end.get("retry_after_s") == seconds


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (b"<html>Hello</html>", "a web page"),
        (b"", "was empty"),
        (b"\n \n", "was empty"),
        (b'{"id": "a", "choices": [{"mess', "incomplete"),
        (b'{"other": 1}', "not the API's: '{\"other\": 1}'"),
        (b"\x1f\x8b\x00", "not the API's"),
        (b": keep-alive\n\n", "keep-alive"),
        (b": keep-alive\n\ndata: [DONE]\n\n", "keep-alive"),
        (b'event: ping\ndata: {"type": "ping"}\n\n', "ping"),
    ],
)
@pytest.mark.parametrize("api", APIS)
def test_status_200_without_a_reply_is_a_failure(ask, api, body, error):
    request = ask(api, Reply([body]))
    assert (request.state, request.end["status"]) == ("error", 200)
    assert error in request.error


def test_an_endless_document_is_not_kept_and_is_no_success(ask, monkeypatch):
    monkeypatch.setattr(framing, "MAX_DOCUMENT_BYTES", 100)
    request = ask("chat", whole(chat_message(content="x" * 200)))
    assert request.end["unreadable"]
    assert "too large" in request.error


def chat_stopped(reason, **said):
    return {"id": "r1", "choices": [{"message": said, "finish_reason": reason}]}


def anthropic_stopped(reason, **more):
    start = {"type": "message_start", "message": {"id": "r1"}}
    return events(start, {"type": "message_delta", "delta": {"stop_reason": reason, **more}}, {"type": "message_stop"})


def incomplete(reason):
    return whole({"id": "r1", "output": [], "status": "incomplete", "incomplete_details": {"reason": reason}})


@pytest.mark.parametrize(
    ("api", "reply", "reason", "truncated"),
    [
        ("chat", whole(chat_stopped("length")), "length", True),
        ("chat", events(chat_chunk("length"), DONE), "length", True),
        ("chat", whole(chat_stopped("stop")), "stop", None),
        ("anthropic", anthropic_stopped("max_tokens"), "max_tokens", True),
        ("anthropic", anthropic_stopped("model_context_window_exceeded"), "model_context_window_exceeded", True),
        ("anthropic", whole({"content": [], "stop_reason": "max_tokens"}), "max_tokens", True),
        ("anthropic", anthropic_stopped("pause_turn"), "pause_turn", None),
        ("responses", incomplete("max_output_tokens"), "max_output_tokens", True),
        ("responses", incomplete("reasoning_deadline_exceeded"), "reasoning_deadline_exceeded", True),
        ("gemini", whole({"candidates": [{"finishReason": "MAX_TOKENS"}]}), "MAX_TOKENS", True),
        ("gemini", whole({"candidates": [{"finishReason": "CONTINUATION"}]}), "CONTINUATION", True),
        ("interactions", whole({"status": "incomplete"}), "incomplete", True),
        ("converse", whole({"stopReason": "max_tokens"}), "max_tokens", True),
        ("ollama", json_lines({"done": True, "done_reason": "length"}), "length", True),
    ],
)
def test_why_the_model_stopped_and_whether_that_cut_it_short(ask, api, reply, reason, truncated):
    request = ask(api, reply)
    assert (request.state, request.end["stop_reason"], request.end.get("truncated")) == ("done", reason, truncated)


REFUSED = {"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}


@pytest.mark.parametrize(
    ("api", "reply", "error"),
    [
        ("anthropic", anthropic_stopped("refusal", stop_details={"explanation": "No."}), "the model refused: No."),
        ("anthropic", anthropic_stopped("schema_enforcement_failed"), "schema_enforcement_failed"),
        ("chat", whole(chat_stopped("insufficient_system_resource")), "insufficient_system_resource"),
        ("chat", whole(chat_stopped("stop", refusal="No.")), "the model refused: No."),
        ("responses", whole({"id": "r1", "status": "completed", "output": [REFUSED]}), "the model refused: No."),
        ("responses", incomplete("content_filter"), "content filter"),
        ("interactions", whole({"id": "r1", "status": "failed", "errors": [{"message": "No."}]}), "failed: No."),
    ],
)
def test_a_refusal_is_a_failure_with_its_reason(ask, api, reply, error):
    request = ask(api, reply)
    assert (request.state, request.end["response_id"], request.end.get("truncated")) == ("error", "r1", None)
    assert error in request.error


def test_arguments_that_vertex_streams_by_path(ask):
    def chunk(call, **more):
        return {"candidates": [{"content": {"parts": [{"functionCall": call}]}, **more}]}

    def piece(path, **value):
        return chunk({"partialArgs": [{"jsonPath": path, **value}], "willContinue": True})

    reply = events(
        chunk({"name": "move", "willContinue": True}),
        piece("$.to.city", stringValue="Li", willContinue=True),
        piece("$.to.city", stringValue="ma"),
        piece("$.boxes[0].kg", numberValue=2),
        piece("$.boxes[1]['is full']", boolValue=False),
        piece("$.note", nullValue=None),
        chunk({}),
        chunk({"name": "pay", "partialArgs": [{"jsonPath": "$.note", "stringValue": "cash"}]}, finishReason="STOP"),
    )
    assert [call["arguments"] for call in ask("gemini", reply).end["calls"]] == [
        {"to": {"city": "Lima"}, "boxes": [{"kg": 2}, {"is full": False}], "note": None},
        {"note": "cash"},
    ]


def test_a_redirect_neither_succeeds_nor_fails(ask):
    assert ask("chat", Reply([], status=307)).state == "interrupted"


def test_a_server_may_answer_a_streamed_request_whole(ask):
    assert ask("chat", chat(False)).text == TEXT


def test_geminis_stream_may_be_one_array(ask):
    chunks = [json.loads(piece.removeprefix(b"data:")) for piece in REPLIES["gemini"](True).pieces]
    request = ask("gemini", whole(chunks))
    assert (request.state, request.text, request.end["output_tokens"]) == ("done", TEXT, 20)


@pytest.mark.parametrize("ids", [("a", "b"), ("", "")])
def test_calls_that_are_all_numbered_0_stay_apart(ask, ids):
    calls = [
        {"index": 0, "id": id, "function": {"name": "scan", "arguments": f'{{"n": {n}}}'}} for n, id in enumerate(ids)
    ]
    request = ask("chat", events(*(chat_chunk(tool_calls=[call]) for call in calls), DONE))
    assert [(call.get("id", ""), call["arguments"]) for call in request.end["calls"]] == [
        (ids[0], {"n": 0}),
        (ids[1], {"n": 1}),
    ]


COUNTS = {"prompt_tokens": 9, "completion_tokens": 2}


@pytest.mark.parametrize(
    ("fields", "tokens"),
    [
        ({"usage": COUNTS | {"total_tokens": 16, "completion_tokens_details": {"reasoning_tokens": 5}}}, (9, None, 7)),
        ({"usage": COUNTS | {"total_tokens": 16, "cache_read_input_tokens": 5}}, (14, 5, 2)),
        ({"usage": COUNTS | {"total_tokens": 11, "cache_read_input_tokens": 5}}, (9, 5, 2)),
        ({"timings": {"prompt_n": 4, "cache_n": 5, "predicted_n": 2}}, (9, 5, 2)),
        ({"choices": [{"index": n, "finish_reason": "stop", "usage": COUNTS} for n in range(3)]}, (9, None, 6)),
    ],
    ids=["xAI", "cache apart", "Databricks", "llama.cpp", "Moonshot"],
)
def test_each_servers_way_of_counting(ask, fields, tokens):
    end = ask("chat", whole(chat_stopped("stop") | fields)).end
    assert (end["input_tokens"], end.get("cached_tokens"), end["output_tokens"]) == tokens


def test_a_hosted_tool_is_not_a_call_for_the_program(ask):
    start = {"type": "content_block_start", "index": 0, "content_block": {"type": "server_tool_use", "name": "search"}}
    request = ask("anthropic", events(start, {"type": "message_stop"}))
    assert (request.state, request.writing, "calls" in request.end) == ("done", ["search"], False)


def test_the_end_of_the_process_interrupts_its_requests(exchanges):
    exchanges.begin("chat", STREAMED)
    assert [request.state for request in exchanges.requests()] == ["interrupted"]


def test_the_end_of_the_process_interrupts_a_background_reply(exchanges):
    queued = whole({"id": "resp_1", "status": "queued", "output": []})
    assert exchanges.make("responses", {"input": "Hi", "background": True}, queued).state == "running"
    assert [request.state for request in exchanges.requests()] == ["interrupted"]


def test_what_only_looked_like_a_request_gives_nothing(exchanges):
    exchanges.answer(exchanges.begin("chat", {"archive": {"messages": []}}), chat(True))
    exchanges.traffic.read(HttpStep("request", "7", 1.0, b"{", {"api": "chat"}))
    assert exchanges.events == []


def places(value, path=()):
    yield path
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from places(item, (*path, key))


def replaced(value, path, new):
    if not path:
        return new
    changed = value.copy()
    changed[path[0]] = replaced(value[path[0]], path[1:], new)
    return changed


@pytest.mark.parametrize("api", REPLIES)
@settings(max_examples=60)
@given(data=st.data(), odd=st.sampled_from([None, 7, -1.5, True, "text", [], [7], {}, {"a": None}]))
def test_a_field_of_any_type_still_gives_one_ended_row(exchanges, api, data, odd):
    reply = json.loads(REPLIES[api](False).pieces[0])
    path = data.draw(st.sampled_from(list(places(reply))))
    request = exchanges.make(api, STREAMED, whole(replaced(reply, path, odd)))
    assert request.state in ("done", "error")
    assert all(type(request.end.get(name, 0)) is int for name in ("input_tokens", "cached_tokens", "output_tokens"))
