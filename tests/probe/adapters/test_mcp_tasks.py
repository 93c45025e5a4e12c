"""Background tasks, with FastMCP as client and server. FastMCP 3 uses mcp 1's protocol for them, and 4 uses mcp 2's."""

import asyncio

import pytest

pytest.importorskip("fastmcp")
pytest.importorskip("docket")

import fastmcp
from fastmcp.exceptions import ToolError

from tests.probe.adapters.versions import has, needs
from tests.probe.adapters.watching import watching


async def start_task(client, *request):
    if has("fastmcp", "4"):
        from fastmcp_tasks import call_tool_task

        return await call_tool_task(client, *request)
    return await client.call_tool(*request, task=True)


def with_client(use):
    async def main():
        server, may_end = fastmcp.FastMCP("library"), asyncio.Event()
        if has("fastmcp", "4"):
            from fastmcp_tasks import TasksExtension

            server.add_extension(TasksExtension())

        @server.tool(task=True)
        async def index(fails: bool) -> str:
            await may_end.wait()
            if fails:
                raise ToolError("the scanner jammed")
            return "indexed"

        async with fastmcp.Client(server) as client:
            await use(client, may_end, watched)
            may_end.set()

    with watching() as watched:
        asyncio.run(main())
    return watched


@pytest.mark.parametrize("fails", [False, True])
def test_a_task_runs_until_it_ends(fails):
    async def use(client, may_end, watched):
        task = await start_task(client, "index", {"fails": fails})
        await task.status()
        assert watched.rows == [("index", "running")]
        may_end.set()
        await asyncio.gather(task.result(), return_exceptions=True)

    [call] = with_client(use).calls
    assert (call.state, call.result) == (("error", None) if fails else ("done", "indexed"))


@needs("fastmcp", "4")
def test_a_task_that_the_client_waits_for_is_one_row():
    async def use(client, may_end, watched):
        may_end.set()
        await client.call_tool("index", {"fails": True}, raise_on_error=False)

    assert with_client(use).errors == ["the scanner jammed"]


@pytest.mark.parametrize(("cancel", "state"), [(True, "error"), (False, "interrupted")])
def test_a_task_that_is_cancelled_or_left_is_not_done(cancel, state):
    async def use(client, may_end, watched):
        task = await start_task(client, "index", {"fails": False})
        if cancel:
            await task.cancel()
        else:
            may_end.set = lambda: None

    assert with_client(use).rows == [("index", state)]
