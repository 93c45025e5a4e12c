"""Watch the tool calls of LLM agents, live, in the terminal.

The names in `__all__` are the public API. Importing this package loads neither Textual nor any framework.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from toolwatch.core.channel import emit_tool_progress, tool_progress_channel
from toolwatch.core.compositor import ProgressLine, merge_progress_line, render_progress
from toolwatch.core.config import StreamingConfig
from toolwatch.core.events import StreamEvent, StreamEventEmitter, StreamEventType
from toolwatch.core.fold import fold
from toolwatch.core.run import Run
from toolwatch.core.tracking import tool_call, tracked

if TYPE_CHECKING:
    from toolwatch.host.watch import watch
    from toolwatch.sources.agent.agent import Agent
    from toolwatch.sources.agent.scripted import ScriptedModel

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
    "Agent": "toolwatch.sources.agent.agent",
    "ScriptedModel": "toolwatch.sources.agent.scripted",
    "watch": "toolwatch.host.watch",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LOADED_ON_USE:
            raise AttributeError(f"module 'toolwatch' has no attribute {name!r}")
        return getattr(import_module(_LOADED_ON_USE[name]), name)
