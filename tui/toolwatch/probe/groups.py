"""What the calls and requests of a thread or task belong to: a test, or an HTTP request to the program."""

from contextvars import ContextVar

current_group: ContextVar[str | None] = ContextVar("toolwatch_group", default=None)
