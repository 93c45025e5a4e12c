"""Which tool call the running code belongs to. Every process loads this, and only some need `ToolCall`."""

from __future__ import annotations

from _contextvars import ContextVar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    class RunningCall(Protocol):
        """As much of a `ToolCall` as the modules that load before it need."""

        ended: bool

        @property
        def id(self) -> str: ...
        @property
        def parent(self) -> RunningCall | None: ...
        def forget_inherited_calls(self) -> None: ...


entered_call: ContextVar[RunningCall | None] = ContextVar("toolwatch_call", default=None)


def running_call() -> RunningCall | None:
    """The innermost open call of this thread or task."""
    call = entered_call.get()
    while call is not None and call.ended:
        call = call.parent
    return call
