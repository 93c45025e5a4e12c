"""MCP's client."""
