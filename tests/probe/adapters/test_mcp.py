import asyncio
import sys
from pathlib import Path

import pytest

pytest.importorskip("mcp")

from anyio.from_thread import start_blocking_portal
from mcp import ClientSession, StdioServerParameters, types
from mcp.client.stdio import stdio_client

from tests.probe.adapters.versions import has, needs
from tests.probe.adapters.watching import watching
from toolwatch import tool_call

SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("mcp_server.py"))]}


@pytest.fixture(scope="module")
def connection():
    """One server for the module, its session served by a thread of its own."""
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(stdio_client(StdioServerParameters(**SERVER), sys.__stderr__)) as streams,
        portal.wrap_async_context_manager(ClientSession(*streams)) as session,
    ):
        portal.call(session.initialize)
        yield portal, session


@pytest.fixture
def call_tool(connection):
    portal, session = connection
    return lambda *args: portal.call(session.call_tool, *args)


def test_a_bare_session_gives_a_row_with_a_bar(call_tool):
    unwatched = call_tool("index", {"upto": 3})
    with watching() as watched:
        assert call_tool("index", {"upto": 3}) == unwatched
    assert [(call.name, call.arguments, call.result) for call in watched.calls] == [("index", {"upto": 3}, "3 indexed")]
    assert watched.fractions == [0.25, 0.5, 0.75]
    assert watched.lines == ["shelf 1", "shelf 2", "shelf 3"]


def test_progress_with_no_total_is_a_count(call_tool):
    with watching() as watched:
        call_tool("index", {"upto": 2, "total": 0})
    assert (watched.fractions, watched.lines) == ([], ["1 so far\r", "2 so far\r"])


def test_a_log_message_is_output():
    async def main():
        async with (
            stdio_client(StdioServerParameters(**SERVER), sys.__stderr__) as streams,
            ClientSession(*streams) as session,
        ):
            await session.initialize()
            await session.call_tool("note")

    with watching() as watched:
        asyncio.run(main())
    assert watched.lines == ["warning: low on toner"]


def test_an_error_result_is_a_failure(call_tool):
    with watching() as watched:
        call_tool("jam")
    assert "the scanner jammed" in watched.calls[0].error


def test_the_programs_own_callback_still_fires(call_tool):
    received = []

    async def on_progress(*notification):
        received.append(notification)

    with watching() as watched:
        call_tool("index", {"upto": 2}, None, on_progress)
    assert received == [(1, 4, "shelf 1"), (2, 4, "shelf 2")]
    assert watched.fractions == [0.25, 0.5]


def test_a_request_inside_another_tool_is_its_child(call_tool):
    with watching() as watched, tool_call("reindex"):
        call_tool("index", {"upto": 1})
    assert [(call.name, call.parent) for call in watched.calls] == [("reindex", None), ("index", watched.calls[0].id)]


def test_a_session_served_by_its_own_task_finds_the_call_that_asked(connection):
    portal, session = connection

    async def main():
        requests = asyncio.Queue()

        async def serve():
            for _ in range(3):
                request, reply = await requests.get()
                reply.set_result(await session.call_tool(*request))

        async def ask(name, arguments):
            with tool_call(f"library_{name}", arguments):
                reply = asyncio.Future()
                requests.put_nowait(((name, arguments), reply))
                await reply

        await asyncio.gather(serve(), ask("index", {"upto": 3}), ask("index", {"upto": 1}), ask("jam", {}))

    with watching() as watched:
        portal.call(main)
    assert [(call.state, call.fraction) for call in watched.calls] == [("done", 0.75), ("done", 0.25), ("error", None)]


@needs("mcp", "1.19")
def test_the_programs_own_progress_token_is_kept(connection):
    portal, session = connection
    with watching() as watched:
        reply = portal.call(lambda: session.call_tool("token", meta={"progressToken": "mine"}))
    assert (reply.content[0].text, watched.rows) == ("mine", [("token", "done")])


def test_a_request_that_the_program_builds_itself_has_a_row(connection):
    portal, session = connection
    request = types.CallToolRequest(method="tools/call", params={"name": "token", "_meta": {"progressToken": "mine"}})
    with watching() as watched:
        portal.call(
            session.send_request, request if has("mcp", "2") else types.ClientRequest(request), types.CallToolResult
        )
    assert [(call.name, call.result) for call in watched.calls] == [("token", "mine")]


def test_a_tool_whose_name_ends_like_the_servers_has_each_request_under_it(call_tool):
    with watching() as watched, tool_call("multi_index", {"shelves": [1, 2, 3]}):
        for upto in (1, 2, 3):
            call_tool("index", {"upto": upto})
    outer, *inner = watched.calls
    assert [(call.result, call.parent) for call in inner] == [(f"{n} indexed", outer.id) for n in (1, 2, 3)]


@needs("mcp", "2")
@pytest.mark.parametrize("library", ["mcp", "fastmcp"])
def test_a_question_that_the_client_answers_itself_leaves_one_row(library):
    from tests.probe.adapters.mcp_server import server

    async def answer(*_):
        return (
            types.ElicitResult(action="accept", content={"shelf": "north"}) if library == "mcp" else {"shelf": "north"}
        )

    async def main():
        option = "elicitation_callback" if library == "mcp" else "elicitation_handler"
        async with pytest.importorskip(library).Client(server, **{option: answer}) as client:
            await client.call_tool("choose", {})

    with watching() as watched:
        asyncio.run(main())
    assert [(call.name, call.state, call.result) for call in watched.calls] == [("choose", "done", "north")]


@needs("openai-agents", "0.20")
def test_through_a_framework_that_prefixes_names_each_call_is_one_row(server):
    import agents
    from agents.mcp import MCPServerStdio
    from openai import AsyncOpenAI

    model = agents.OpenAIChatCompletionsModel("scripted", AsyncOpenAI())
    index, jam = "mcp_library__index", "mcp_library__jam"
    server.script = [[(index, {"upto": 3}), (index, {"upto": 1}), (jam, {})], "Done."]

    async def main():
        async with MCPServerStdio(SERVER, name="library", client_session_timeout_seconds=60) as library:
            prefixed = {"include_server_in_tool_names": True}
            agent = agents.Agent("main", model=model, mcp_servers=[library], mcp_config=prefixed)
            await agents.Runner.run(agent, "Go", run_config=agents.RunConfig(tracing_disabled=True))

    with watching() as watched:
        asyncio.run(main())
    assert watched.rows == [(index, "done"), (index, "done"), (jam, "error")]
    assert [(call.fraction, call.result) for call in watched.calls[:2]] == [(0.75, "3 indexed"), (0.25, "1 indexed")]
    assert "the scanner jammed" in watched.calls[2].error


@needs("praisonaiagents", "1.7")
def test_through_a_framework_with_a_thread_for_the_session_each_call_is_one_row(server, monkeypatch, tmp_path):
    from praisonaiagents.mcp import MCP

    from tests.probe.adapters.test_praisonai import agent_with

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    server.script = [[("index", {"upto": 3}), ("jam", {})], "Done."]
    with MCP(**SERVER) as library, watching() as watched:
        agent_with(*library).chat("Go")
    assert [(call.state, call.fraction) for call in watched.calls] == [("done", 0.75), ("error", None)]


@needs("praisonaiagents", "1.7")
def test_a_server_that_has_died_fails_a_praisonai_call(server, monkeypatch, tmp_path):
    from praisonaiagents.mcp import MCP

    from tests.probe.adapters.test_praisonai import agent_with

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    with MCP(**SERVER) as library, watching() as watched:
        agent = agent_with(*library)
        for _ in range(2):
            agent.execute_tool("crash", {})
    assert watched.rows == [("crash", "error")] * 2
