"""What is particular to urllib3 and to `urllib.request`."""

import io
import json
import urllib.request

import pytest
import requests
import urllib3

from tests.support.api_replies import assert_is_the_whole_reply, chat
from tests.support.reply_server import whole

PATH = "/v1/chat/completions"
BODY = {"model": "m", "messages": [{"role": "user", "content": "Hello"}], "stream": True}


def with_requests(url, retries):
    with requests.Session() as session:
        session.mount("http://", requests.adapters.HTTPAdapter(max_retries=retries))
        session.post(url, json=BODY)


def with_urllib3(url, retries):
    with urllib3.PoolManager() as pool:
        pool.request("POST", url, body=json.dumps(BODY), retries=retries)


@pytest.mark.parametrize("post", [with_requests, with_urllib3])
def test_each_attempt_of_a_retry_is_a_row(api, seen, post):
    api.replies = [whole({"error": {"message": "Busy."}}, 503)] * 2 + [chat(True)]
    post(api.url + PATH, urllib3.Retry(3, allowed_methods=None, status_forcelist=[503]))
    assert [row.error for row in seen()] == ["Busy.", "Busy.", None]
    assert_is_the_whole_reply(seen()[-1])


@pytest.mark.parametrize(
    "read",
    [
        lambda response: response.read(),
        lambda response: b"".join(response),
        lambda response: b"".join(iter(lambda: response.read(5), b"")),
        lambda response: io.TextIOWrapper(response, "utf-8").read().encode(),
        lambda response: b"".join(io.BufferedReader(response)),
    ],
    ids=["whole", "lines", "pieces", "text", "readinto"],
)
def test_urllib_is_followed_however_it_is_read(api, seen, read):
    api.replies = [chat(True)]
    with urllib.request.urlopen(api.url + PATH, json.dumps(BODY).encode()) as response:
        assert read(response) == b"".join(chat(True).pieces)
    [row] = seen()
    assert_is_the_whole_reply(row)


def test_a_proxy_that_opens_no_tunnel_fails_the_row(api, seen):
    with pytest.raises(requests.exceptions.ProxyError):  # The server does not know CONNECT.
        requests.post(f"https://127.0.0.1:1{PATH}", json=BODY, proxies={"https": api.url})
    [row] = seen()
    assert "501" in row.error
