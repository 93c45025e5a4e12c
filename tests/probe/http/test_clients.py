"""The HTTP clients, used directly."""

import asyncio
import copy
import gc
import gzip
import json
import pickle
import socket
import urllib.error
import urllib.request
import zlib
from contextlib import nullcontext
from types import SimpleNamespace

import aiohttp
import httpx
import httpx2
import pytest
import requests
import urllib3

from tests.support.api_replies import assert_is_the_whole_reply, chat, chat_chunk, chat_message
from tests.support.linked import listeners_attached
from tests.support.reply_server import CUT, HANG, Reply, events, whole
from toolwatch.probe.link.viewer import viewer

PATH = "/v1/chat/completions"
BODY = {"model": "m", "messages": [{"role": "user", "content": "Hello"}], "stream": True}


def with_httpx(module):
    def post(url, body, first_only=False, timeout=30, **options):
        with module.stream("POST", url, json=body, timeout=timeout, **options) as response:
            return next(response.iter_bytes()) if first_only else response.read()

    return post


def with_requests(url, body, first_only=False, timeout=30, **options):
    with requests.post(url, json=body, stream=True, timeout=timeout, **options) as response:
        return next(response.iter_content(None)) if first_only else response.content


def with_aiohttp(url, body, first_only=False, timeout=30, **options):
    async def run():
        session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=timeout))
        async with session, session.post(url, json=body, **options) as response:
            return await (response.content.readany() if first_only else response.read())

    return asyncio.run(run())


def with_urllib3(url, body, first_only=False, timeout=30, **options):
    options |= {"timeout": timeout, "preload_content": False, "retries": urllib3.Retry(connect=0, read=0)}
    with urllib3.PoolManager() as pool, pool.request("POST", url, json=body, **options) as response:
        return next(response.stream(None)) if first_only else response.read()


def with_urllib(url, body, timeout=30):
    """It neither unpacks a reply nor follows the redirect of a POST, so it is not among `CLIENTS`."""
    try:
        response = urllib.request.urlopen(url, json.dumps(body).encode(), timeout)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.read()


CLIENTS = {
    "httpx": with_httpx(httpx),
    "httpx2": with_httpx(httpx2),
    "requests": with_requests,
    "urllib3": with_urllib3,
    "aiohttp": with_aiohttp,
}


@pytest.fixture(params=CLIENTS)
def post(request):
    return CLIENTS[request.param]


@pytest.fixture
def steps(monkeypatch):
    """What the probe hands over."""
    handed = []
    monkeypatch.setattr(viewer, "link", SimpleNamespace(send=handed.append, send_http=handed.append))
    with listeners_attached():
        yield handed


@pytest.mark.parametrize("encoding", ["identity", "gzip", "deflate"])
def test_a_compressed_stream_is_read(api, seen, post, encoding):
    plain = b"".join(chat(True).pieces)
    packed = {"identity": bytes, "gzip": gzip.compress, "deflate": zlib.compress}[encoding](plain)
    pieces = [packed[at : at + 50] for at in range(0, len(packed), 50)]
    api.replies = [Reply(pieces, "text/event-stream", headers={"Content-Encoding": encoding})]
    assert post(api.url + PATH, BODY) == plain
    [row] = seen()
    assert_is_the_whole_reply(row)


def test_any_compression_that_the_client_knows_is_read(api, seen):
    zstandard = pytest.importorskip("zstandard")
    api.replies = [Reply([zstandard.compress(b"".join(chat(True).pieces))], headers={"Content-Encoding": "zstd"})]
    CLIENTS["httpx"](api.url + PATH, BODY)
    assert_is_the_whole_reply(seen()[0])


@pytest.mark.parametrize(
    ("reply", "first_only", "state"),
    [
        (events(chat_chunk(content="One"), CUT), False, "error"),
        (events(chat_chunk(content="One"), HANG), False, "error"),
        (events(chat_chunk(content="One"), HANG), True, "interrupted"),
        (events(chat_chunk("stop", content="One"), HANG), True, "done"),
        (Reply([b"not gzip"], headers={"Content-Encoding": "gzip"}), False, "error"),
    ],
    ids=["cut", "timed out", "left early", "left at the finish", "broken compression"],
)
def test_how_a_stream_ends(api, seen, post, reply, first_only, state):
    api.replies = [reply]
    timeout = 0.3 if HANG in reply.pieces and not first_only else 30
    with pytest.raises(Exception, match=r".*") if state == "error" else nullcontext():
        post(api.url + PATH, BODY, first_only, timeout)
    assert [row.state for row in seen()] == [state]


@pytest.mark.parametrize(
    ("path", "body"),
    [("/v1/files", BODY), ("/v1/messages/count_tokens", BODY), ("/api/chat", {"text": "Hi"}), ("/responses", {})],
)
def test_other_traffic_is_not_handed_over(api, steps, post, path, body):
    api.replies = [whole({"private": 1})]
    assert json.loads(post(api.url + path, body)) == {"private": 1}
    assert steps == []


def test_the_steps_hold_no_header_no_query_and_no_password(api, steps, post):
    api.replies = [whole(chat_message(content="Hi"), set_cookie="hush=1", retry_after="2")]
    post(f"{api.url}{PATH}?key=hush", BODY, headers={"x-api-key": "hush"})
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(Exception, match=r".*"):
            post(f"http://me:hush@127.0.0.1:{unanswered.getsockname()[1]}{PATH}?key=hush", BODY, timeout=2)
    assert steps[1].details == {"status": 200, "content-type": "application/json", "retry-after": "2"}
    assert "error" in steps[-1].details
    assert "hush" not in repr(steps)


@pytest.mark.parametrize("module", [httpx, httpx2, requests])
def test_a_response_can_still_be_timed_copied_and_pickled(api, seen, module):
    api.replies = [whole(chat_message(content="Hi"))]
    response = module.post(api.url + PATH, json=BODY)
    assert response.elapsed.total_seconds() > 0
    assert pickle.loads(pickle.dumps(response)).json() == copy.deepcopy(response).json() == response.json()
    assert [row.text for row in seen()] == ["Hi"]


def test_a_mock_transports_reply_is_read(seen):
    transport = httpx.MockTransport(lambda request: httpx.Response(200, json=chat_message(content="Hi")))
    httpx.Client(transport=transport).post(f"http://127.0.0.1{PATH}", json=BODY)
    assert [(row.state, row.text) for row in seen()] == [("done", "Hi")]


@pytest.mark.parametrize(
    "read",
    [lambda response: response.raw.read(), lambda response: list(response.iter_lines(7, decode_unicode=True))],
    ids=["raw", "lines"],
)
def test_requests_is_followed_however_it_is_read(api, seen, read):
    api.replies = [chat(True)]
    read(requests.post(api.url + PATH, json=BODY, stream=True))
    assert_is_the_whole_reply(seen()[0])


def test_an_abandoned_response_of_requests_is_interrupted(api, seen):
    api.replies = [events(HANG)]
    requests.post(api.url + PATH, json=BODY, stream=True)
    gc.collect()
    assert [row.state for row in seen()] == ["interrupted"]


def test_aiohttp_with_a_base_url_and_raise_for_status(api, seen):
    async def run():
        async with aiohttp.ClientSession(api.url, raise_for_status=True) as session:
            await session.post(PATH, data=json.dumps(BODY))

    api.replies = [whole({}, 429, retry_after="3")]
    with pytest.raises(aiohttp.ClientResponseError):
        asyncio.run(run())
    [row] = seen()
    assert (row.error, row.end["status"], row.end["retry_after_s"]) == ("Too Many Requests", 429, 3)
