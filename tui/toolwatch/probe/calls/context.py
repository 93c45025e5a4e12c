"""Which tool call the running code belongs to."""

from __future__ import annotations

from _contextvars import ContextVar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from toolwatch.probe.calls.tool_call import ToolCall

entered_call: ContextVar[ToolCall | None] = ContextVar("toolwatch_call", default=None)


def current_call() -> ToolCall | None:
    """The innermost open call of this thread or task."""
    call = entered_call.get()
    while call is not None and call.ended:
        call = call.parent
    return call
