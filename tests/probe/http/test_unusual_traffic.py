"""Redirects, recorded replies, unusual bodies, and model requests that cannot be read."""

import asyncio
import gzip
import json
import threading
import zlib
from contextlib import suppress
from types import SimpleNamespace

import aiohttp
import httpx
import httpx2
import pytest
import requests
import vcr
from websockets.sync.client import connect
from websockets.sync.server import serve

from tests.probe.http.test_clients import BODY, CLIENTS, PATH
from tests.support.api_replies import assert_is_the_whole_reply, chat, chat_message
from tests.support.linked import listeners_attached
from tests.support.reply_server import Reply, whole
from toolwatch.probe.link.viewer import viewer

ENCODED = json.dumps(BODY).encode()


@pytest.fixture
def handed(monkeypatch):
    """What the probe hands over."""
    handed = SimpleNamespace(events=[], steps=[])
    monkeypatch.setattr(viewer, "link", SimpleNamespace(send=handed.events.append, send_http=handed.steps.append))
    with listeners_attached():
        yield handed


def unread(handed):
    assert all(event.metadata == {"unread_request": True} for event in handed.events)
    return len(handed.events)


def in_aiohttp(use):
    async def run():
        async with aiohttp.ClientSession() as session:
            await use(session)

    asyncio.run(run())


@pytest.mark.parametrize("status", [307, 308])
@pytest.mark.parametrize("client", CLIENTS)
def test_the_reply_after_a_redirect_is_read(api, seen, client, status):
    api.replies = [Reply([], status=status, headers={"Location": f"/eu{PATH}"}), chat(True)]
    CLIENTS[client](api.url + PATH, BODY, **({"follow_redirects": True} if "httpx" in client else {}))
    assert len(seen()) == (1 if client == "aiohttp" else 2)
    assert_is_the_whole_reply(seen()[-1])


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    "read",
    [lambda raw: list(iter(raw.read1, b"")), lambda raw: list(raw.read_chunked()), lambda raw: raw.read(-1)],
    ids=["read1", "read_chunked", "read"],
)
def test_the_raw_body_of_requests_is_followed(api, seen, read, packed):
    body = b"".join(chat(False).pieces)
    api.replies = [Reply([gzip.compress(body)], headers={"Content-Encoding": "gzip"}) if packed else Reply([body])]
    response = requests.post(api.url + PATH, json=BODY | {"stream": False}, stream=True)
    read(response.raw)
    assert_is_the_whole_reply(seen()[0])


@pytest.mark.parametrize("client", CLIENTS)
def test_a_reply_that_vcrpy_records_or_plays_is_read(api, seen, client, tmp_path):
    api.replies = [chat(True)]
    for _ in range(2):
        with vcr.use_cassette(tmp_path / "cassette.yaml"):
            assert CLIENTS[client](api.url + PATH, BODY) == b"".join(chat(True).pieces)
    assert (len(api.requests), len(seen())) == (1, 2)
    for row in seen():
        assert_is_the_whole_reply(row)


def test_a_payload_of_aiohttp_is_read(api, seen):
    async def post(session):
        await (await session.post(api.url + PATH, data=aiohttp.JsonPayload(BODY))).read()

    api.replies = [whole(chat_message(content="Hi"))]
    in_aiohttp(post)
    assert [row.text for row in seen()] == ["Hi"]


@pytest.mark.parametrize("module", [httpx, httpx2])
def test_a_reply_that_unpacks_without_end_is_given_up(api, handed, module):
    packer = zlib.compressobj(wbits=31)
    start, block = (packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    api.replies = [Reply([start + block * 1_000], headers={"Content-Encoding": "gzip"})]
    with module.stream("POST", api.url + PATH, json=BODY) as response:
        assert b"".join(response.iter_raw()) == api.replies[0].pieces[0]
    assert sum(len(step.body) for step in handed.steps if step.kind == "data") <= 64 * 2**20
    assert "64 MiB" in handed.steps[-1].details["error"]
    assert unread(handed) == 1


@pytest.mark.parametrize("body", [lambda: iter([ENCODED]), lambda: gzip.compress(ENCODED)], ids=["generator", "gzip"])
def test_each_request_whose_body_cannot_be_read_gets_a_notice(api, handed, body):
    api.replies, sent = [whole({})], b"".join(body()) if not isinstance(body(), bytes) else body()
    for path in (PATH, "/upload", PATH):
        httpx.post(f"{api.url}{path}?key=hush", content=body(), headers={"Content-Length": str(len(sent))})
    assert [len(request[2]) for request in api.requests] == [len(sent)] * 3
    assert (unread(handed), handed.steps) == (2, [])
    assert "hush" not in repr(handed.events)


def with_aiohttp(url):
    async def use(session):
        await (await session.ws_connect(url)).close()

    in_aiohttp(use)


def with_websockets(url):
    with connect(url, proxy=None):
        pass


def with_websocket_client(url):
    pytest.importorskip("websocket").create_connection(url).close()


@pytest.mark.parametrize("open_socket", [with_aiohttp, with_websockets, with_websocket_client])
def test_a_websocket_to_a_model_gets_a_notice(handed, open_socket):
    def listen(connection):
        with suppress(Exception):
            connection.recv()

    with serve(listen, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for path in ("/v1/realtime?key=hush", "/prices"):
            open_socket(f"ws://127.0.0.1:{server.socket.getsockname()[1]}{path}")
    assert unread(handed) == 1
    assert "hush" not in repr(handed.events)


def test_the_poll_of_a_background_reply_is_handed_over(handed):
    client = httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(200, json={"status": "queued"})))
    for path in ("/v1/responses/resp_1", "/v1/models"):
        client.get(f"http://127.0.0.1{path}")
    assert [step.kind for step in handed.steps] == ["request", "response", "data", "end"]
    assert (handed.steps[0].details["api"], handed.steps[1].details["content-type"]) == ("poll", "application/json")
