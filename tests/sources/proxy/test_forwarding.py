"""curl, the proxy and an upstream, all on loopback."""

import gzip
import json
import socket
import ssl
import subprocess
import sys
import threading
import zlib
from importlib import import_module
from urllib.parse import urlsplit

import pytest

from tests.support.reply_server import CUT, HANG, Reply, ReplyServer, events, whole
from toolwatch.protocol.controls import Pause

ASK = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hi"}]})
ANSWER = {
    "model": "m",
    "choices": [{"index": 0, "message": {"content": "Hello"}, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 3, "completion_tokens": 2},
}
WORD = {"choices": [{"index": 0, "delta": {"content": "word"}}]}
STOP = {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}
CURL = "curl", "-q", "--silent", "--no-buffer", "--noproxy", "*"
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: pytest.importorskip("brotli").compress(data),
    "zstd": lambda data: b"".join(map(zstd().compress, (data[:9], data[9:]))),
}


def zstd():
    return import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def curl(*arguments, **settings):
    return subprocess.run([*CURL, *arguments], capture_output=True, timeout=60, **settings)


def start_curl(url):
    return subprocess.Popen([*CURL, url, "-d", ASK], stdout=subprocess.PIPE)


def test_both_sides_get_what_they_would_without_the_proxy(upstream, start_proxy, monkeypatch, tmp_path):
    (tmp_path / ".netrc").write_text("default login me password other")
    monkeypatch.setenv("HOME", str(tmp_path))
    upstream.replies = [whole(ANSWER, 201, x_request_id="7", set_cookie="a=b")]
    proxy = start_proxy()
    options = "-i", "-d", ASK, "-H", "x-api-key: the-key", "-H", "User-Agent:"
    bases = f"{upstream.url}/v1", proxy.url, proxy.url
    direct, *proxied = (curl(f"{base}/chat/completions?key=a%2Fb+c", *options).stdout.lower() for base in bases)
    assert proxied == [direct, direct]
    assert upstream.requests == upstream.requests[:1] * 3
    assert proxy.events.wait_for("model_request_end", 2)[0].metadata["output_tokens"] == 2
    assert proxy.events.wait_for("model_request_start")[0].metadata["host"] == urlsplit(upstream.url).netloc
    assert not any(secret in repr(proxy.events) for secret in ("the-key", "a%2Fb", proxy.entrance.token))


def test_other_paths_are_forwarded_and_not_kept(upstream, start_proxy):
    upstream.replies = [whole({"id": "file"})]
    proxy, upload = start_proxy(), bytes(range(256)) * 20_000
    assert curl(f"{proxy.url}/files", "--data-binary", "@-", input=upload).stdout == b'{"id": "file"}'
    assert curl(f"{proxy.url}/models/a%2Fb").stdout == b'{"id": "file"}'
    assert [(path, body) for path, _, body in upstream.requests] == [("/v1/files", upload), ("/v1/models/a%2Fb", b"")]
    assert proxy.events == []


@pytest.mark.parametrize(
    "target",
    [
        "/v1/models",
        "/wrong/0/v1/models",
        "{path}x/models",
        "{path}/../admin",
        "{path}/%2e%2E/admin",
        "{path}/..%2fadmin",
        "{path}/%252e%252e/admin",
        "{path}/..\\admin",
        "{path}/..;/admin",
        "{upstream}/admin",
    ],
)
def test_a_request_without_the_token_or_outside_the_upstream_is_refused(upstream, start_proxy, target):
    proxy = start_proxy()
    target = target.format(path=urlsplit(proxy.url).path, upstream=upstream.url)
    assert curl(proxy.url, "-i", "--request-target", target).stdout.startswith(b"HTTP/1.1 403")
    assert upstream.requests == []


def test_a_request_cannot_name_another_host(upstream, start_proxy):
    upstream.replies = [whole({})]
    proxy = start_proxy()
    with ReplyServer(whole({})) as other:
        host = urlsplit(other.url).netloc
        curl(proxy.url, "--request-target", f"{other.url}{urlsplit(proxy.url).path}/models")
        curl(f"{proxy.url}/models", "-H", f"Host: {host}")
        curl(f"{proxy.entrance.variables['ANTHROPIC_BASE_URL']}@{host}/")
        curl(proxy.url, "-X", "CONNECT", "--request-target", host)
        assert other.requests == []


def test_a_redirect_is_the_programs_to_follow_and_stays_within_the_proxy_if_it_can(upstream, start_proxy):
    elsewhere = upstream.url.replace("127.0.0.1", "localhost")
    upstream.replies = [whole({}, 307, location="/v1/new?a=1"), whole({}, 307, location=elsewhere + "/new")]
    proxy = start_proxy()
    targets = [curl(f"{proxy.url}/old", "-w", "%{stderr}%{redirect_url}").stderr.decode() for _ in range(2)]
    assert targets == [f"{proxy.url}/new?a=1", f"{elsewhere}/new"]
    assert len(upstream.requests) == 2


@pytest.mark.parametrize("encoding", PACKERS)
def test_compressed_bodies_pass_unchanged_and_are_read(upstream, start_proxy, encoding):
    sent, packed = (PACKERS[encoding](text.encode()) for text in (ASK, json.dumps(ANSWER)))
    upstream.replies = [Reply([packed[:20], packed[20:]], headers={"Content-Encoding": encoding})]
    proxy = start_proxy()
    assert curl(proxy.chat, "--data-binary", "@-", "-H", f"Content-Encoding: {encoding}", input=sent).stdout == packed
    assert upstream.requests[0][2] == sent
    assert proxy.events.wait_for("model_request_end")[0].metadata["output_tokens"] == 2


def test_a_reply_that_cannot_be_unpacked_still_reaches_the_program(upstream, start_proxy):
    upstream.replies = [Reply([b"not packed"], headers={"Content-Encoding": "gzip"})]
    proxy = start_proxy()
    assert curl(proxy.chat, "-d", ASK).stdout == b"not packed"
    assert "totals leave out" in proxy.events.wait_for("notice")[0].content


def test_a_stream_flows_as_it_arrives_while_another_is_stuck(upstream, start_proxy):
    go_on = threading.Event()
    upstream.replies = [events(WORD, go_on, STOP), events(WORD, STOP)]
    proxy = start_proxy()
    with start_curl(proxy.chat) as first:
        assert b"word" in first.stdout.readline()
        assert b"stop" in curl(proxy.chat, "-d", ASK).stdout
        go_on.set()
        assert b"stop" in first.stdout.read()


@pytest.mark.parametrize("head", [b"", b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nword\n"])
def test_a_hang_up_ends_the_upstream_request(start_proxy, monkeypatch, head):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{listener.getsockname()[1]}")
        proxy = start_proxy()
        with start_curl(proxy.chat) as client, listener.accept()[0] as connection:
            connection.recv(2**16)
            connection.sendall(head)
            assert not head or client.stdout.readline() == b"word\n"
            client.kill()
            while connection.recv(2**16):
                pass
    assert proxy.events.wait_for("model_request_end")[0].metadata["interrupted"]


def test_a_stream_that_is_cancelled_after_its_last_event_has_succeeded(upstream, start_proxy):
    upstream.replies = [events(STOP, HANG)]
    proxy = start_proxy()
    with start_curl(proxy.chat) as client:
        client.stdout.readline()
        client.kill()
    [end] = proxy.events.wait_for("model_request_end")
    assert (end.error, end.metadata.get("interrupted")) == (None, None)


def test_a_stream_that_breaks_off_does_so_for_the_program(upstream, start_proxy):
    upstream.replies = [events(WORD, CUT)]
    proxy = start_proxy()
    direct, proxied = (curl(url, "-d", ASK) for url in (f"{upstream.url}/v1/chat/completions", proxy.chat))
    assert (proxied.returncode, proxied.stdout) == (direct.returncode, direct.stdout)
    assert proxy.events.wait_for("model_request_end")[0].error


def test_a_failure_to_connect_is_a_broken_connection_and_the_run_says_why(start_proxy, monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        proxy = start_proxy()
        done = curl(proxy.chat, "-i", "-d", ASK)
        curl(f"{proxy.url}/models")
    assert done.returncode and not done.stdout
    assert "Cannot connect" in proxy.events.wait_for("model_request_end")[0].error
    assert "Cannot connect" in proxy.events.wait_for("notice")[0].content


def test_a_held_request_that_is_given_up_is_never_sent_and_its_retry_is(upstream, start_proxy):
    upstream.replies = [whole(ANSWER)]
    proxy = start_proxy(can_ask=True)
    proxy.hub.control(Pause(True))
    with start_curl(proxy.chat) as abandoned:
        proxy.events.wait_for("request_held")
        abandoned.kill()
    proxy.events.wait_for("model_request_end")
    with start_curl(proxy.chat) as retry:
        proxy.events.wait_for("request_held", 2)
        assert upstream.requests == []
        proxy.hub.control(Pause(False))
        assert json.loads(retry.stdout.read()) == ANSWER
    assert len(upstream.requests) == 1


def test_a_request_that_cannot_be_read_does_not_pass_a_limit(upstream, start_proxy):
    upstream.replies = [whole({})]
    proxy = start_proxy(limits={"max_requests": 1})
    replies = [curl(f"{proxy.url}/images/generations", "-d", "{}").stdout for _ in range(2)]
    assert replies[0] == b"{}" and b"--max-requests 1" in replies[1]
    assert len(upstream.requests) == 1


@pytest.mark.parametrize(("no_proxy", "is_used"), [("other.test", True), ("127.0.0.1", False), ("127.0.0.0/8", False)])
def test_the_users_own_proxy_is_obeyed(upstream, start_proxy, monkeypatch, no_proxy, is_used):
    upstream.replies = [whole("direct")]
    with ReplyServer(whole("relayed")) as own_proxy:
        monkeypatch.setenv("HTTP_PROXY", own_proxy.url)
        monkeypatch.setenv("NO_PROXY", no_proxy)
        assert json.loads(curl(f"{start_proxy().url}/models").stdout) == ("relayed" if is_used else "direct")
        assert [path for path, _, _ in own_proxy.requests] == [f"{upstream.url}/v1/models"] * is_used


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"])
def test_a_certificate_is_trusted_only_if_the_user_says_so(start_proxy, monkeypatch, tmp_path, variable):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    secure = ReplyServer(whole(ANSWER))
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    with secure:
        monkeypatch.setenv("OPENAI_BASE_URL", secure.url.replace("http", "https"))
        assert curl(start_proxy().chat, "-d", ASK).returncode
        monkeypatch.setenv(variable, str(tmp_path / "cert"))
        assert json.loads(curl(start_proxy().chat, "-d", ASK).stdout) == ANSWER


def test_a_websocket_is_passed_on_but_not_past_a_limit(start_proxy, monkeypatch):
    from websockets.exceptions import InvalidStatus
    from websockets.sync.client import connect
    from websockets.sync.server import serve

    def echo(connection):
        for message in connection:
            connection.send(message)

    def open_through(proxy):
        return connect(proxy.url.replace("http", "ws") + "/realtime", proxy=None)

    with serve(echo, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.socket.getsockname()[1]}/v1")
        with open_through(proxy := start_proxy()) as connection:
            for message in ("text", b"bytes"):
                connection.send(message)
                assert connection.recv(60) == message
        assert proxy.events.wait_for("notice")[0].content.startswith("A WebSocket")
        with pytest.raises(InvalidStatus), open_through(start_proxy(limits={"max_requests": 1})):
            pass
