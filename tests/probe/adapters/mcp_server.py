"""A real MCP server over stdio, for mcp 1 and 2."""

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


if __name__ == "__main__":
    server.run()
