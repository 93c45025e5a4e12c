"""What the calls and model requests of a thread or task belong to."""

from contextvars import ContextVar

current_group: ContextVar[str | None] = ContextVar("toolwatch_group", default=None)
"""The running test, or the HTTP request that the program is serving."""

current_agent: ContextVar[str | None] = ContextVar("toolwatch_agent", default=None)
"""The name of the agent that is asking its model, where a framework tells it."""
