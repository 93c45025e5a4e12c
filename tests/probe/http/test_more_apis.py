"""The endpoints beside the five main ones, and replies that are written in the background."""

import httpx
import ollama
import openai
import pytest
from google import genai

from tests.support.reply_server import CUT, events, whole

USAGE = {"input_tokens": 9, "output_tokens": 2}
ANSWER = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Hello"}]}
QUEUED = {"id": "resp_1", "model": "m", "status": "queued", "background": True, "output": []}
COMPLETED = QUEUED | {"status": "completed", "output": [ANSWER], "usage": USAGE}
CHAT_USAGE = {"prompt_tokens": 9, "completion_tokens": 2}


@pytest.fixture
def client(api):
    with openai.OpenAI(base_url=f"{api.url}/v1", api_key="k", max_retries=0) as client:
        yield client


@pytest.fixture
def google(api):
    with genai.Client(api_key="k", http_options={"base_url": api.url}) as client:
        yield client


def outcome(request):
    return request.state, request.text, request.end.get("input_tokens"), request.end.get("output_tokens")


@pytest.mark.filterwarnings("ignore:deprecated")
def test_openais_other_endpoints(api, seen, client):
    api.replies += [
        whole({"choices": [{"text": "Hello", "finish_reason": "stop"}], "usage": CHAT_USAGE}),
        whole({"data": [{"embedding": [0.5]}], "usage": {"prompt_tokens": 9}}),
        whole({"object": "response.compaction", "output": [ANSWER], "usage": USAGE}),
        whole(COMPLETED),
    ]
    client.completions.create(model="m", prompt="Hi")
    client.embeddings.create(model="m", input=["a", "b"])
    client.responses.compact(model="m", input="Hi")
    client.responses.create(model="m", previous_response_id="resp_0")
    client.responses.input_tokens.count(model="m", input="Hi")
    assert list(map(outcome, seen())) == [
        ("done", "Hello", 9, 2),
        ("done", "", 9, 0),
        ("done", "", 9, 2),
        ("done", "Hello", 9, 2),
    ]


def test_embeddings_of_gemini_and_ollama(api, seen, google):
    api.replies += [whole({"embeddings": [{"values": [0.5]}]}), whole({"embeddings": [[0.5]], "prompt_eval_count": 9})]
    google.models.embed_content(model="m", contents="Hi")
    ollama.Client(api.url).embed("m", "Hi")
    assert list(map(outcome, seen())) == [("done", "", None, 0), ("done", "", 9, 0)]
    assert [request.start["model"] for request in seen()] == ["m", "m"]


def test_vertex_serves_mistral_and_counts_tokens_by_the_same_method(api, seen):
    api.replies.append(whole({"choices": [{"message": {"content": "Hello"}}], "usage": CHAT_USAGE}))
    body = {"model": "m", "messages": []}
    httpx.post(f"{api.url}/publishers/mistralai/models/m:rawPredict", json=body)
    httpx.post(f"{api.url}/publishers/anthropic/models/count-tokens:rawPredict", json=body | {"anthropic_version": "v"})
    assert list(map(outcome, seen())) == [("done", "Hello", 9, 2)]


def test_bedrocks_converse(api, seen):
    content = [{"text": "Hello"}, {"toolUse": {"toolUseId": "c2", "name": "scan", "input": {"n": 2}}}]
    usage = {"inputTokens": 4, "cacheReadInputTokens": 5, "outputTokens": 2}
    api.replies.append(whole({"output": {"message": {"content": content}}, "stopReason": "tool_use", "usage": usage}))
    result = {"toolUseId": "c1", "content": [{"text": "No."}], "status": "error"}
    messages = [
        {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c1", "name": "scan", "input": {}}}]},
        {"role": "user", "content": [{"toolResult": result}, {"cachePoint": {"type": "default"}}]},
    ]
    httpx.post(f"{api.url}/model/us.m-v1%3A0/converse", json={"system": [{"text": "Be brief."}], "messages": messages})
    [request] = seen()
    assert (outcome(request), request.start["model"]) == (("done", "Hello", 9, 2), "us.m-v1:0")
    assert request.end["calls"] == [{"id": "c2", "name": "scan", "arguments": {"n": 2}}]
    assert request.start["messages"][-1]["parts"] == [
        {"type": "tool_result", "id": "c1", "name": "scan", "is_error": True, "result": "No."}
    ]


INTERACTION = {
    "id": "v1_a",
    "status": "requires_action",
    "usage": {"total_input_tokens": 9, "total_output_tokens": 1, "total_thought_tokens": 1},
}
CALL = {"type": "function_call", "id": "c1", "name": "scan", "arguments": {"n": 2}}
STEPS = [{"type": "model_output", "content": [{"type": "text", "text": "Hello"}]}, CALL]


def test_geminis_interactions(api, seen, google):
    api.replies += [
        whole(INTERACTION | {"steps": STEPS}),
        events(
            {"event_type": "interaction.created", "interaction": {"id": "v1_a", "status": "in_progress"}},
            {"event_type": "step.start", "index": 0, "step": {"type": "model_output"}},
            {"event_type": "step.delta", "index": 0, "delta": {"type": "text", "text": "Hello"}},
            {"event_type": "step.start", "index": 1, "step": CALL | {"arguments": {}}},
            {"event_type": "step.delta", "index": 1, "delta": {"type": "arguments_delta", "arguments": '{"n": 2}'}},
            {"event_type": "interaction.completed", "interaction": INTERACTION},
        ),
    ]
    assert google.interactions.create(model="m", input="Hi").steps[0].content[0].text == "Hello"
    list(google.interactions.create(model="m", input="Hi", stream=True))
    assert list(map(outcome, seen())) == [("done", "Hello", 9, 2)] * 2
    assert [request.end["calls"] for request in seen()] == [[{"id": "c1", "name": "scan", "arguments": {"n": 2}}]] * 2


def test_a_background_interaction_ends_with_its_poll(api, seen, google):
    api.replies += [whole({"id": "v1_a", "status": "in_progress"}), whole(INTERACTION | {"steps": STEPS})]
    google.interactions.get(google.interactions.create(agent="a", input="Hi", background=True).id)
    assert list(map(outcome, seen())) == [("done", "Hello", 9, 2)]


def test_a_background_reply_is_one_row_that_runs_until_a_poll_shows_its_end(api, seen, client):
    api.replies += [whole(QUEUED), whole({}, 500), whole(QUEUED | {"status": "in_progress"}), whole(COMPLETED)]
    client.responses.create(model="m", input="Hi", background=True)
    with pytest.raises(openai.InternalServerError):
        client.responses.retrieve("resp_1")
    client.responses.retrieve("resp_1")
    client.responses.retrieve("resp_of_another_run")
    assert [request.state for request in seen()] == ["running"]
    client.responses.retrieve("resp_1")
    client.responses.retrieve("resp_1")
    assert list(map(outcome, seen())) == [("done", "Hello", 9, 2)]


def test_a_cancelled_background_reply_is_interrupted(api, seen, client):
    api.replies += [whole(QUEUED), whole(QUEUED | {"status": "cancelled"})]
    client.responses.cancel(client.responses.create(model="m", input="Hi", background=True).id)
    assert [request.state for request in seen()] == ["interrupted"]


@pytest.mark.parametrize("stream", [False, True])
def test_a_background_stream_that_breaks_is_taken_up_again(api, seen, client, stream):
    happenings = [
        {"type": "response.created", "response": QUEUED},
        *({"type": "response.output_text.delta", "delta": text} for text in ("He", "llo")),
        {"type": "response.completed", "response": COMPLETED},
    ]
    numbered = [event | {"sequence_number": number} for number, event in enumerate(happenings)]
    api.replies += [events(*numbered[:2], CUT), events(*numbered) if stream else whole(COMPLETED)]
    with pytest.raises(Exception, match=r"incomplete chunked read|Connection error"):
        list(client.responses.create(model="m", input="Hi", background=True, stream=True))
    list(client.responses.retrieve("resp_1", stream=stream))
    assert list(map(outcome, seen())) == [("done", "Hello", 9, 2)]
