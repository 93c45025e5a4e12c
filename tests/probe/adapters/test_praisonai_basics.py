"""What every supported version of PraisonAI gives."""

import asyncio

import pytest

pytest.importorskip("praisonaiagents")

import praisonaiagents

from tests.probe.adapters.watching import watching
from tests.support.model_server import ModelServer
from toolwatch import emit_tool_progress


@pytest.fixture(autouse=True)
def own_folders(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture(scope="module")
def server():
    """One for the module, because PraisonAI 1.5 keeps its first client."""
    with ModelServer() as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.env.items():
            patch.setenv(name, value)
        yield server


def scan(shelf: str):
    emit_tool_progress("scanning")
    if shelf == "locked":
        raise OSError("locked")
    return {"error": "no such shelf"} if shelf == "missing" else "12 books"


@pytest.mark.parametrize("way", ["sync", "async"])
@pytest.mark.parametrize(("shelf", "state"), [("north", "done"), ("locked", "error"), ("missing", "error")])
def test_a_call_has_one_true_row(server, way, shelf, state):
    server.script = [[("scan", {"shelf": shelf})], "Over."]
    execution = praisonaiagents.ExecutionConfig(max_retry_limit=0)
    agent = praisonaiagents.Agent(
        name="clerk", instructions="Help.", model="gpt-4o-mini", tools=[scan], execution=execution
    )
    with watching() as watched:
        try:
            agent.chat("Go.") if way == "sync" else asyncio.run(agent.achat("Go.", tools=[scan]))
        except Exception as error:
            assert type(error).__name__ == "ToolExecutionError"
    assert [(call.name, call.state, call.agent) for call in watched.calls] == [("scan", state, "clerk")]
    assert watched.lines == ["scanning"]


def test_a_lite_agents_calls_have_rows():
    from praisonaiagents.lite import LiteAgent

    agent = LiteAgent(name="clerk", tools=[scan])
    with watching() as watched:
        assert agent.execute_tool("scan", shelf="north").output == "12 books"
        agent.execute_tool("scan", shelf="locked")
        agent.execute_tool("sweep")
    assert [(call.state, call.arguments, call.error or call.result) for call in watched.calls] == [
        ("done", {"shelf": "north"}, "12 books"),
        ("error", {"shelf": "locked"}, "locked"),
        ("error", {}, "Tool 'sweep' not found"),
    ]
