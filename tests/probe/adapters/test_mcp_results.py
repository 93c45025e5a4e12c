"""All that an MCP server says about a call is kept."""

import asyncio

import pytest

pytest.importorskip("mcp")

import mcp
from mcp import types

from tests.probe.adapters.mcp_server import MCPServer
from tests.probe.adapters.versions import needs
from tests.probe.adapters.watching import watching

pytestmark = needs("mcp", "2")

IMAGE = {"type": "image", "data": "AAAA" * 10_000, "mimeType": "image/png"}


def call_of(tool):
    async def main():
        server = MCPServer("browser", log_level="CRITICAL")
        server.add_tool(tool, "click")
        async with mcp.Client(server) as client:
            await asyncio.gather(client.call_tool("click", {}), return_exceptions=True)

    with watching() as watched:
        asyncio.run(main())
    (call,) = watched.calls
    return call


def text(words):
    return {"type": "text", "text": words}


def test_an_error_after_an_image_says_its_text():
    call = call_of(lambda: types.CallToolResult(content=[IMAGE, text("Button not found")], isError=True))
    assert call.error == "Button not found"
    assert "<30000 bytes>" in "".join(call.output)


@pytest.mark.parametrize(
    ("words", "result"),
    [("2 rows", {"text": "2 rows", "structuredContent": {"rows": [1, 2]}}), ('{"rows": [1, 2]}', '{"rows": [1, 2]}')],
)
def test_structured_content_is_kept_unless_it_repeats_the_text(words, result):
    reply = types.CallToolResult(content=[text(words)], structuredContent={"rows": [1, 2]})
    assert call_of(lambda: reply).result == result


def test_the_code_and_data_of_a_protocol_error_are_kept():
    def click():
        raise mcp.MCPError(-32602, "Bad selector", {"at": 3})

    call = call_of(click)
    assert (call.error, list(call.output)) == ("MCPError: Bad selector", ['error -32602: {"at": 3}'])
