"""Watch the tool calls of LLM agents, live, in the terminal.

The names in `__all__` are the public API. Importing this package loads neither Textual nor any framework.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from toolwatch.core.compositor import ProgressLine, merge_progress_line, render_progress
from toolwatch.core.config import StreamingConfig
from toolwatch.core.events import StreamEvent, StreamEventEmitter, StreamEventType
from toolwatch.core.fold import fold
from toolwatch.core.run import Run
from toolwatch.probe.channel import emit_tool_progress, tool_progress_channel
from toolwatch.probe.tracking import tool_call, tracked

if TYPE_CHECKING:
    from toolwatch.agent.agent import Agent
    from toolwatch.agent.scripted import ScriptedModel
    from toolwatch.host.watch import watch

__all__ = [
    "Agent",
    "ProgressLine",
    "Run",
    "ScriptedModel",
    "StreamEvent",
    "StreamEventEmitter",
    "StreamEventType",
    "StreamingConfig",
    "emit_tool_progress",
    "fold",
    "merge_progress_line",
    "render_progress",
    "tool_call",
    "tool_progress_channel",
    "tracked",
    "watch",
]

_LOADED_ON_USE = {
    "Agent": "toolwatch.agent.agent",
    "ScriptedModel": "toolwatch.agent.scripted",
    "watch": "toolwatch.host.watch",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LOADED_ON_USE:
            raise AttributeError(f"module 'toolwatch' has no attribute {name!r}")
        return getattr(import_module(_LOADED_ON_USE[name]), name)
