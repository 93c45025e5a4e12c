"""The providers' own SDKs, against a loopback server."""

import asyncio
import gc
import inspect
import threading

import anthropic
import httpx2
import ollama
import openai
import pytest
from google import genai

from tests.support.api_replies import DONE, REPLIES, assert_is_the_whole_reply, chat, chat_chunk
from tests.support.reply_server import CUT, HANG, Reply, events, whole
from toolwatch import tracked
from toolwatch.probe.calls.groups import current_agent, current_group

HELLO = [{"role": "user", "content": "Hello"}]


def ask_chat(url, stream, asynchronous=False, **options):
    client = (openai.AsyncOpenAI if asynchronous else openai.OpenAI)(base_url=f"{url}/v1", api_key="k", **options)
    return client.chat.completions.create(model="m", messages=HELLO, stream=stream)


def ask_responses(url, stream, asynchronous=False):
    client = (openai.AsyncOpenAI if asynchronous else openai.OpenAI)(base_url=f"{url}/v1", api_key="k")
    return client.responses.create(model="m", input="Hello", stream=stream)


def ask_anthropic(url, stream, asynchronous=False, **options):
    client = (anthropic.AsyncAnthropic if asynchronous else anthropic.Anthropic)(base_url=url, api_key="k", **options)
    return client.messages.create(model="m", max_tokens=99, messages=HELLO, stream=stream)


def ask_gemini(url, stream, asynchronous=False):
    client = ask_gemini.client = genai.Client(api_key="k", http_options={"base_url": url})  # It closes when dropped.
    models = client.aio.models if asynchronous else client.models
    return (models.generate_content_stream if stream else models.generate_content)(model="m", contents="Hello")


def ask_ollama(url, stream, asynchronous=False):
    return (ollama.AsyncClient if asynchronous else ollama.Client)(url).chat("m", HELLO, stream=stream)


ASK = {
    "chat": ask_chat,
    "responses": ask_responses,
    "anthropic": ask_anthropic,
    "gemini": ask_gemini,
    "ollama": ask_ollama,
}


def read(ask, url, stream, asynchronous=False, **options):
    """Everything that the program gets."""

    async def run():
        reply = ask(url, stream, asynchronous, **options)
        reply = await reply if inspect.isawaitable(reply) else reply
        if not stream:
            return [reply]
        return [item async for item in reply] if asynchronous else list(reply)

    return [item.model_dump(warnings=False) for item in asyncio.run(run())]


both_ways = pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])


@both_ways
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("name", ASK)
def test_a_request_is_read_and_nothing_changes(api, request, name, stream, asynchronous):
    api.replies = [REPLIES[name](stream)]
    unwatched = read(ASK[name], api.url, stream, asynchronous)
    seen = request.getfixturevalue("seen")
    assert read(ASK[name], api.url, stream, asynchronous) == unwatched
    assert api.requests[0] == api.requests[1]
    [row] = seen()
    assert_is_the_whole_reply(row)
    assert (row.start["api"], row.start["model"], row.start["stream"]) == (name, "m", stream)
    assert row.start["messages"] == [{"role": "user", "parts": [{"type": "text", "text": "Hello"}]}]


def test_a_request_that_passes_two_clients_is_one_row(api, seen):
    async def run():
        async with openai.DefaultAioHttpClient() as client:
            return [chunk async for chunk in await ask_chat(api.url, True, True, http_client=client)]

    api.replies = [chat(True)]
    assert len(asyncio.run(run())) == 7
    [row] = seen()
    assert_is_the_whole_reply(row)


@both_ways
def test_a_stream_that_is_closed_at_its_last_event_is_done(api, seen, asynchronous):
    api.replies = [events(chat_chunk(content="Hi"), DONE, HANG)]
    read(ask_chat, api.url, True, asynchronous)
    assert [(row.state, row.text, row.end.get("input_tokens")) for row in seen()] == [("done", "Hi", None)]


def test_text_shows_as_it_arrives(api, seen):
    api.replies = [events(chat_chunk(content="One"), more := threading.Event(), chat_chunk("stop", content=" two"))]
    stream = ask_chat(api.url, True)
    next(stream)
    assert [(row.state, row.text) for row in seen()] == [("running", "One")]
    more.set()
    list(stream)
    assert [(row.state, row.text) for row in seen()] == [("done", "One two")]


@pytest.mark.parametrize("chunks_read", [0, 1])
@pytest.mark.parametrize("closed", [True, False], ids=["closed", "abandoned"])
def test_a_stream_that_the_program_leaves_is_interrupted(api, seen, closed, chunks_read):
    api.replies = [events(chat_chunk(content="One"), HANG)]
    stream = ask_chat(api.url, True)
    if chunks_read:
        next(stream)
    if closed:
        stream.close()
    else:
        del stream
        gc.collect()
    assert [(row.state, row.text) for row in seen()] == [("interrupted", "One" * chunks_read)]


def test_an_async_stream_that_is_dropped_unread_is_interrupted(api, seen):
    async def run():
        async with httpx2.AsyncClient() as client:
            await ask_chat(api.url, True, True, http_client=client)
            gc.collect()
            return [row.state for row in seen()]

    api.replies = [events(chat_chunk(content="One"), HANG)]
    assert asyncio.run(run()) == ["interrupted"]


@both_ways
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("name", ["chat", "anthropic"])
def test_each_attempt_is_a_row_and_a_refusal_has_the_providers_message(api, seen, name, stream, asynchronous):
    refusal = whole({"error": {"type": "rate_limit_error", "message": "Slow down."}}, 429, retry_after_ms="1")
    api.replies = [refusal, REPLIES[name](stream)]
    read(ASK[name], api.url, stream, asynchronous)
    first, second = seen()
    assert (first.error, first.end["status"], first.end["retry_after_s"]) == ("Slow down.", 429, 0.001)
    assert (second.start["previous_id"], second.start["messages"]) == (first.start["request_id"], [])
    assert_is_the_whole_reply(second)


@both_ways
def test_a_refusal_whose_body_never_comes_does_not_hold_up_the_retry(api, seen, asynchronous):
    api.replies = [Reply([HANG], status=529, headers={"retry-after-ms": "1"}), REPLIES["anthropic"](True)]
    read(ask_anthropic, api.url, True, asynchronous)
    assert [row.error for row in seen()] == ["HTTP status 529", None]


@both_ways
@pytest.mark.parametrize(
    ("reply", "raised", "error"),
    [
        (Reply([HANG], status=None), openai.APITimeoutError, "ReadTimeout"),
        (Reply([CUT], status=None), openai.APIConnectionError, "RemoteProtocolError"),
        (events(chat_chunk(content="One"), HANG), openai.APITimeoutError, "ReadTimeout"),
        (events(chat_chunk(content="One"), CUT), openai.APIConnectionError, "RemoteProtocolError"),
        (events(chat_chunk(content="One"), {"error": {"message": "Overloaded"}}), openai.APIError, "Overloaded"),
    ],
    ids=["no answer", "dropped", "stalled", "cut", "error inside"],
)
def test_a_failure_is_the_programs_and_the_rows(api, seen, reply, raised, error, asynchronous):
    api.replies = [reply]
    timeout = httpx2.Timeout(30, read=0.2 if HANG in reply.pieces else 30)
    with pytest.raises(raised):
        read(ask_chat, api.url, True, asynchronous, max_retries=0, timeout=timeout)
    [row] = seen()
    assert (row.state, row.error.partition(":")[0]) == ("error", error)


@pytest.mark.parametrize("reply", [Reply([HANG], status=None), events(chat_chunk(content="One"), HANG)])
def test_a_cancelled_request_is_interrupted(api, seen, reply):
    async def consume():
        async for _ in await ask_chat(api.url, True, True):
            pass

    async def run():
        task = asyncio.create_task(consume())
        while not (api.requests and (reply.status is None or seen()[0].text)):
            await asyncio.sleep(0.001)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled(), [row.state for row in seen()]

    api.replies = [reply]
    assert asyncio.run(run()) == (True, ["interrupted"])


def test_a_request_knows_its_tool_its_agent_and_its_group(api, seen):
    async def in_a_task():
        current_agent.set("clerk")
        current_group.set("test_stock")
        tracked(ask_chat)(api.url, False)

    api.replies = [chat(False)]
    asyncio.run(in_a_task())
    ask_chat(api.url, False)
    inner, outer = seen()
    assert (inner.agent, inner.start["group"], "parent_id" in inner.start) == ("clerk", "test_stock", True)
    assert (outer.agent, outer.start["group"] == "test_stock", "parent_id" in outer.start) == (None, False, False)
