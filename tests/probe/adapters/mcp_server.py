"""A real MCP server over stdio, for mcp 1 and 2."""

import os

from mcp import types

try:
    from mcp.server.mcpserver import Context, MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
except ImportError:
    from mcp.server.fastmcp import Context
    from mcp.server.fastmcp import FastMCP as MCPServer
    from mcp.server.fastmcp.exceptions import ToolError

server = MCPServer("library", log_level="CRITICAL")


@server.tool()
async def index(upto: int, ctx: Context, total: int = 4) -> str:
    """Index some shelves. A total of 0 is an unknown one."""
    for shelf in range(1, upto + 1):
        await ctx.report_progress(shelf, total or None, f"shelf {shelf}" if total else None)
    return f"{upto} indexed"


@server.tool()
def jam() -> str:
    """Fail."""
    raise ToolError("the scanner jammed")


@server.tool()
def token(ctx: Context) -> str:
    """Tell the request's progress token."""
    meta = dict(ctx.request_context.meta)
    return str(meta.get("progressToken") or meta.get("progress_token"))


@server.tool()
def crash() -> str:
    """End the server."""
    os._exit(1)


@server.tool()
async def note(ctx: Context) -> str:
    """Log a message."""
    await ctx.warning("low on toner")
    return "noted"


if hasattr(types, "InputRequiredResult"):

    @server.tool()
    def choose(ctx: Context) -> str | types.InputRequiredResult:
        """Ask the client for a shelf."""
        if ctx.input_responses:
            return ctx.input_responses["which"].content["shelf"]
        schema = {"type": "object", "properties": {"shelf": {"type": "string"}}}
        question = types.ElicitRequest(params=types.ElicitRequestFormParams(message="Which?", requested_schema=schema))
        return types.InputRequiredResult(input_requests={"which": question})


if __name__ == "__main__":
    server.run()
