"""The probe's side of the gate, with each real client. The test plays the viewer."""

import asyncio
import json
import queue
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import anthropic
import httpx
import openai
import pytest
import requests
from google import genai

from tests.probe.http.test_clients import BODY, CLIENTS, PATH, with_urllib
from tests.probe.http.test_unusual_traffic import with_aiohttp, with_websockets
from tests.support.api_replies import chat_message
from tests.support.linked import listeners_attached
from tests.support.reply_server import whole
from toolwatch.probe.http import exchange
from toolwatch.probe.link.controls import obey
from toolwatch.probe.link.gate import gate
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol import environment
from toolwatch.protocol.controls import Verdict

EVERY_BYTE = bytes(range(256)) * 4096
GIVEN = {"status": 200, "headers": {"content-type": "text/event-stream"}, "body": EVERY_BYTE.decode("latin-1")}


@pytest.fixture(params=[*CLIENTS, "urllib"])
def post(request):
    return CLIENTS.get(request.param, with_urllib)


@pytest.fixture
def link(monkeypatch):
    def send_http(step):
        link.steps.append(step)
        if step.kind == "request" and step.details.get("asks"):
            link.asked.put(step)

    link = SimpleNamespace(steps=[], notices=[], asked=queue.Queue(), send_http=send_http, flush=lambda: None)
    link.send = link.notices.append
    monkeypatch.setattr(viewer, "link", link)
    monkeypatch.setattr(gate, "fails_closed", True)
    with listeners_attached():
        yield link
    assert gate.waiting == {}


@pytest.fixture
def pool(link):
    with ThreadPoolExecutor() as pool:
        yield pool
        viewer.link = None


def answer(link, reply):
    step = link.asked.get(timeout=30)
    obey(Verdict(step.exchange, reply))
    return step


def test_a_given_reply_reaches_the_program_and_is_reported(api, link, pool, post):
    result = pool.submit(post, api.url + PATH, BODY)
    answer(link, GIVEN)
    assert result.result(30) == EVERY_BYTE
    assert b"".join(step.body for step in link.steps if step.kind == "data") == EVERY_BYTE
    assert [step.kind for step in link.steps if step.kind != "data"] == ["request", "response", "end"]
    assert (link.steps[-1].details, api.requests) == ({}, [])


def test_a_request_is_sent_once_it_is_allowed(api, link, pool, post):
    api.replies = [whole(chat_message(content="Hi"))]
    result = pool.submit(post, api.url + PATH, BODY)
    step = link.asked.get(timeout=30)
    assert api.requests == []
    obey(Verdict(step.exchange, None))
    assert json.loads(result.result(30)) == chat_message(content="Hi")
    assert link.asked.empty()


@pytest.mark.parametrize("fails_closed", [True, False], ids=["a limit", "paused by key"])
def test_losing_the_viewer_during_a_hold(api, link, pool, post, fails_closed, monkeypatch, tmp_path):
    monkeypatch.setattr(gate, "fails_closed", fails_closed)
    monkeypatch.setattr(gate, "pause_file", str(tmp_path))
    api.replies = [whole({})]
    result = pool.submit(post, api.url + PATH, BODY)
    link.asked.get(timeout=30)
    viewer.link = None
    assert (b"did not send" in result.result(30)) == fails_closed
    assert len(api.requests) == (0 if fails_closed else 1)


def test_each_sdk_shows_a_refusal(api, link):
    viewer.link, said = None, {"model": "m", "messages": BODY["messages"]}
    with pytest.raises(openai.BadRequestError, match="cannot be reached"):
        openai.OpenAI(base_url=api.url, api_key="k").chat.completions.create(**said, stream=True)
    with pytest.raises(anthropic.BadRequestError, match="cannot be reached"):
        anthropic.Anthropic(base_url=api.url, api_key="k").messages.create(**said, max_tokens=1)
    google = genai.Client(api_key="k", http_options={"base_url": api.url})
    with pytest.raises(genai.errors.ClientError, match="cannot be reached"):
        google.models.generate_content(model="m", contents="Hello")
    with pytest.raises(genai.errors.ClientError, match="cannot be reached"):
        asyncio.run(google.aio.models.generate_content(model="m", contents="Hello"))  # This one uses aiohttp.
    assert api.requests == []


def test_a_failure_refuses_one_request_and_the_next_still_asks(api, link, pool, post, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(exchange, "current_call", lambda: 1 / 0)
        assert b"ZeroDivisionError" in post(api.url + PATH, BODY)
    result = pool.submit(post, api.url + PATH, BODY)
    answer(link, GIVEN)
    assert (result.result(30), api.requests, len(link.notices)) == (EVERY_BYTE, [], 1)


@pytest.mark.parametrize(
    ("method", "path", "kind"), [("GET", "/v1/responses/resp_1", "poll"), ("POST", "/v1/images/edits", "unread")]
)
def test_polls_and_requests_that_cannot_be_read_ask_too(api, link, pool, method, path, kind):
    result = pool.submit(httpx.request, method, api.url + path)
    assert answer(link, GIVEN).details["api"] == kind
    assert (result.result(30).content, api.requests) == (EVERY_BYTE, [])


def test_a_hold_leaves_the_loop_running_and_cancelling_withdraws_it(api, link):
    async def run():
        async with httpx.AsyncClient() as client:
            held = asyncio.create_task(client.post(api.url + PATH, json=BODY))
            await asyncio.to_thread(link.asked.get, timeout=30)
            held.cancel()
            await asyncio.wait([held])

    asyncio.run(run())
    assert (link.steps[-1].details, api.requests) == ({"closed": True}, [])


def test_a_given_reply_needs_no_server_no_tls_and_no_proxy(link, pool, post):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}"
        proxied = {"json": BODY, "proxies": {"https": f"http://{address}"}}
        for send in (
            lambda: post(f"https://{address}{PATH}", BODY),
            lambda: requests.post(f"https://{address}{PATH}", **proxied).content,
        ):
            result = pool.submit(send)
            answer(link, GIVEN)
            assert result.result(30) == EVERY_BYTE


def test_an_allowed_request_still_goes_through_its_proxy(api, link, pool):
    result = pool.submit(requests.post, f"https://127.0.0.1:1{PATH}", json=BODY, proxies={"https": api.url})
    answer(link, None)
    with pytest.raises(requests.exceptions.ProxyError, match="501"):  # The server does not know CONNECT.
        result.result(30)


def test_a_session_goes_on_to_the_provider_after_a_given_reply(api, link, pool):
    api.replies = [whole({})]
    with requests.Session() as session:
        for reply, expected in ((None, b"{}"), (GIVEN, EVERY_BYTE), (None, b"{}")):
            result = pool.submit(session.post, api.url + PATH, json=BODY)
            answer(link, reply)
            assert result.result(30).content == expected
    assert len(api.requests) == 2


@pytest.mark.parametrize("open_socket", [with_aiohttp, with_websockets])
def test_a_websocket_to_a_model_is_refused(api, link, open_socket):
    with pytest.raises(RuntimeError, match="WebSocket"):
        open_socket(api.url.replace("http", "ws") + "/v1/realtime")
    assert (api.requests, len(link.notices)) == ([], 1)


def test_a_process_that_cannot_reach_the_viewer_refuses(project, api):
    script = project.script("""
        import httpx
        print(httpx.post(sys.argv[1], json={"messages": []}).status_code)
    """)
    gone = {environment.FOLDER: str(project.folder / "gone"), "PYTHONPATH": environment.BOOT_FOLDER}
    ran = project.run([sys.executable, script, api.url + PATH], env=gone | {environment.GATE: "1"})
    assert (ran.stdout, api.requests) == (b"400\n", [])
