"""The installed command with `--proxy`."""

import json
import shlex
import sys

import pytest

from tests.support.reply_server import ReplyServer, whole

ASK = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hi"}]})
CURL = f'curl -q -s "$OPENAI_BASE_URL/chat/completions" -d {shlex.quote(ASK)}; echo;'
A_DOLLAR_EACH = "--price", "m=200000,200000"
PYTHON = f"""
import json
url, body = os.environ["OPENAI_BASE_URL"] + "/chat/completions", {ASK.encode()!r}
def by_socket(body):
    import socket, urllib.parse
    parts = urllib.parse.urlsplit(url)
    with socket.create_connection((parts.hostname, parts.port)) as link:
        link.sendall(b"POST %s HTTP/1.0\\r\\nContent-Length: %d\\r\\n\\r\\n%s" % (parts.path.encode(), len(body), body))
        return json.loads(link.makefile("rb").read().partition(b"\\r\\n\\r\\n")[2])["choices"][0]["message"]
"""


def run(project, *words, **settings):
    return project.piped("run", "--proxy", "--record", "run.jsonl", "--force", *words, text=True, **settings)


def test_a_limit_stops_curl_and_a_replay_answers_it(project, upstream, server):
    done = run(project, "--max-cost", 2, *A_DOLLAR_EACH, "sh", "-c", CURL * 3)
    assert (done.returncode, len(server.requests), project.summary()["usage"]["cost_usd"]) == (3, 2, 2)
    assert "--max-cost 2 is reached" in done.stdout
    assert not project.recorded("No Python process")
    done = run(project, "--replay", "last", "sh", "-c", CURL * 2)
    assert (done.returncode, len(server.requests), done.stdout.count('"Done."')) == (0, 2, 2)
    assert [request["replayed"] for request in project.summary()["requests"]] == [True, True]


def test_what_only_the_proxy_heard_is_not_replayed_without_it(project, upstream):
    upstream.replies = [whole({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]})]
    assert " --proxy sh -c " in run(project, "sh", "-c", CURL + "exit 1").stderr
    done = project.piped("run", "--replay", "last", "sh", "-c", CURL, text=True)
    assert (done.returncode, len(upstream.requests), "without --proxy" in done.stderr) == (2, 1, True)


def test_the_token_is_not_stored_and_the_programs_own_proxy_is_passed_by(project, upstream):
    with ReplyServer(whole("relayed")) as own_proxy:
        script = f'echo "$OPENAI_BASE_URL" | tee address; {CURL}'
        run(project, "sh", "-c", script, env={"http_proxy": own_proxy.url})
    assert [path for path, _, _ in own_proxy.requests] == [f"{upstream.url}/v1/chat/completions"]
    assert not project.recorded((project.folder / "address").read_text().split("/")[3])


def test_a_key_that_the_upstreams_error_quotes_is_masked(project, upstream):
    key = "Uy5tEa1vOi7Sx4Pn"
    upstream.replies = [whole({"error": {"message": f"Not valid: {key}"}}, 401)]
    (project.folder / "headers").write_text(f"Authorization: Bearer {key}")
    assert key in run(project, "sh", "-c", CURL.replace(" -d ", " -H @headers -d ")).stdout
    assert project.summary()["requests"][0]["error"] == "Not valid: ***"
    assert not project.recorded(key)


def test_each_python_client_counts_once_whether_or_not_a_probe_hears_it(project, upstream):
    usage = {"prompt_tokens": 3, "completion_tokens": 2}
    upstream.replies = [whole({"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}], "usage": usage})]
    clients = """
import asyncio, aiohttp, httpx, requests, urllib.request
httpx.post(url, content=body)
requests.post(url, data=body)
urllib.request.urlopen(url, body).read()
async def main():
    async with aiohttp.ClientSession() as session, session.post(url, data=body, headers=[("a", "b")]) as response:
        await response.read()
asyncio.run(main())
httpx.post(url, content=iter([body]), headers={"content-length": str(len(body))})
by_socket(body)
"""
    done = run(project, "--max-requests", 6, *A_DOLLAR_EACH, sys.executable, project.script(PYTHON + clients))
    summary = project.summary()
    assert (done.returncode, len(upstream.requests), len(summary["requests"])) == (0, 6, 6), done.stderr
    assert summary["usage"]["cost_usd"] == 6
    assert "toolwatch" not in str(upstream.requests).lower()
    events = map(json.loads, (project.folder / "run.jsonl").read_text().splitlines())
    starts = [event["metadata"] for event in events if event.get("type") == "model_request_start"]
    assert {start["host"] for start in starts} == {upstream.url.removeprefix("http://")}
    assert [start["group"] == "proxy" for start in starts] == [False] * 4 + [True] * 2


@pytest.mark.parametrize("decorator", ["", "@tracked"])
def test_each_call_of_parallel_conversations_has_one_row(project, upstream, server, decorator):
    server.script = {side: [[("scan", {"shelf": side})], "Done."] for side in ("north", "south")}
    loop = f"""
{decorator}
def scan(shelf): return shelf.upper()
def ask(chat): chat.append(by_socket(json.dumps(dict(model="m", messages=chat)).encode()))
chats = [[dict(role="user", content=side)] for side in ("north", "south")]
for chat in chats: ask(chat)
for chat in chats:
    [call] = chat[-1]["tool_calls"]
    chat.append(dict(role="tool", tool_call_id=call["id"], content=scan(**json.loads(call["function"]["arguments"]))))
    ask(chat)
"""
    assert run(project, sys.executable, project.script(PYTHON + loop)).returncode == 0
    summary = project.summary()
    calls = sorted((call["arguments"]["shelf"], call["result"]) for call in summary["calls"])
    assert calls == [("north", "NORTH"), ("south", "SOUTH")]
    assert [conversation["calls"] for conversation in summary["conversations"]] == [1, 1]


def test_the_notices_say_what_is_out_of_reach(project):
    without = project.piped("run", "--max-requests", 1, "true", text=True).stderr
    assert "--proxy" in without and "No limit" in without
    run(project, "--max-requests", 1, "true")
    assert project.recorded("address in code") and project.recorded("only those of its requests")
    assert not project.recorded("add --proxy")
