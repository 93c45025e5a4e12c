"""What a tool reports through LangChain's and LangGraph's own channels, whether or not the program listens."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from toolwatch.probe.adapters.call_updates import show_update
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation

_writing: ContextVar[bool] = ContextVar("toolwatch_langgraph_writing", default=False)


def attach(hooks: Hooks) -> None:
    with hooks.optional() as detail:
        from langchain_core.callbacks import AsyncCallbackManager, CallbackManager

        for manager in (CallbackManager, AsyncCallbackManager):
            detail.on(manager, "on_custom_event", before=lambda hooked: show_update(hooked["data"], hooked["name"]))
    with hooks.optional() as detail:
        detail.after_import("langgraph.runtime", _attach_to_stream_writers)
    with hooks.optional() as detail:
        detail.after_import("langgraph.prebuilt.tool_node", _attach_to_output_deltas)


def _attach_to_output_deltas(hooks: Hooks) -> None:
    from langgraph.prebuilt.tool_node import ToolRuntime

    hooks.on(ToolRuntime, "emit_output_delta", before=lambda hooked: show_update(hooked["delta"]))


def _attach_to_stream_writers(hooks: Hooks) -> None:
    """However a tool asks for its writer, it gets the one in the graph's `Runtime`."""
    from langgraph.runtime import Runtime

    no_writer = Runtime().stream_writer  # LangGraph tells this one by its identity.

    def tap(hooked: Invocation) -> None:
        writer = hooked["stream_writer"]
        if writer is not no_writer and not isinstance(writer, _TappedWriter):
            hooked["stream_writer"] = _TappedWriter(writer, hooks)

    hooks.on(Runtime, "__init__", before=tap)


class _TappedWriter:
    def __init__(self, writer: Callable[[Any], object], hooks: Hooks) -> None:
        self._writer, self._hooks = writer, hooks

    def __call__(self, chunk: Any) -> object:
        if not _writing.get():  # LangGraph may wrap one writer in another, and then both are tapped.
            self._hooks.run(show_update, chunk)
        token = _writing.set(True)
        try:
            return self._writer(chunk)
        finally:
            _writing.reset(token)
