"""The real SDKs for Node. `make compat-node` installs them, and names their folder in NODE_AGENT_FOLDER."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.reply_server import HANG, events, whole
from toolwatch.protocol.controls import Pause

FOLDER = os.environ.get("NODE_AGENT_FOLDER")
pytestmark = pytest.mark.skipif(not FOLDER, reason="needs make compat-node")
ARGUMENTS = '{"shelf": "north"}'


@pytest.fixture
def agent(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-test")
    (project.folder / "node_modules").symlink_to(Path(FOLDER, "node_modules"))
    return shutil.copy(Path(__file__).parents[2] / "compat/node/agent.mjs", project.folder)


def chat(delta, reason):
    head = {"id": reason, "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return events(
        head | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        head | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
        head | {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 2, "total_tokens": 5}},
        b"data: [DONE]\n\n",
    )


def message(block, delta, reason):
    start = {"id": reason, "type": "message", "role": "assistant", "model": "m", "content": []}
    return events(
        {"type": "message_start", "message": start | {"usage": {"input_tokens": 3, "output_tokens": 0}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 2}},
        {"type": "message_stop"},
    )


def replies_for(sdk):
    if sdk.endswith("openai"):
        call = {"index": 0, "id": "c", "type": "function", "function": {"name": "scan", "arguments": ARGUMENTS}}
        return [chat({"tool_calls": [call]}, "tool_calls"), chat({"content": "All there."}, "stop")]
    use = {"type": "tool_use", "id": "c", "name": "scan", "input": {}}
    return [
        message(use, {"type": "input_json_delta", "partial_json": ARGUMENTS}, "tool_use"),
        message({"type": "text", "text": ""}, {"type": "text_delta", "text": "All there."}, "end_turn"),
    ]


@pytest.mark.parametrize("sdk", ["openai", "anthropic", "ai-openai", "ai-anthropic"])
def test_an_agent_is_heard_replayed_and_stopped(project, upstream, agent, sdk):
    def run(*options):
        upstream.replies = replies_for(sdk)
        return project.piped("run", "--proxy", "--record", "run.jsonl", "--force", *options, "node", agent, sdk)

    for options, cost in [(("--price", "m=200000,200000"), 2), (("--replay", "last"), 0)]:
        done = run(*options)
        summary = project.summary()
        assert (done.returncode, len(upstream.requests)) == (0, 2), done.stderr
        assert b"All there." in done.stdout
        assert [(call["name"], call["result"]) for call in summary["calls"]] == [("scan", "NORTH")]
        assert summary["usage"]["cost_usd"] == cost
        assert not project.recorded('"interrupted"')
    done = run("--max-requests", 1)
    assert (done.returncode, len(upstream.requests), len(project.summary()["requests"])) == (3, 3, 2)


def test_a_stream_that_openai_cancels_at_its_end_has_succeeded(project, upstream, agent):
    upstream.replies = [chat({"content": "All there."}, "stop")]
    upstream.replies[0].pieces.append(HANG)
    assert project.piped("run", "--proxy", "--record", "run.jsonl", "node", agent, "openai").returncode == 0
    assert project.summary()["usage"]["output_tokens"] == 2
    assert not project.recorded('"interrupted"')


def test_only_the_latest_attempt_of_a_held_request_is_sent(upstream, agent, start_proxy):
    upstream.replies = [whole({"choices": [{"message": {"content": "Hello"}, "finish_reason": "stop"}]})]
    proxy = start_proxy(paused=True, can_ask=True)
    variables = os.environ | proxy.entrance.variables
    with subprocess.Popen(["node", agent, "impatient"], env=variables, stdout=subprocess.PIPE) as node:
        proxy.events.wait_for("request_held", 2)
        proxy.hub.control(Pause(False))
        assert node.stdout.read() == b"Hello\n"
    assert proxy.events.wait_for("model_request_end")[0].metadata["interrupted"]
    assert len(upstream.requests) == 1
