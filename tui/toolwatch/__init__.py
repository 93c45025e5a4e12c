"""Watch the tool calls of LLM agents, live, in the terminal.

The names in `__all__` are the public API. Each is loaded on first use, because every Python process of a watched
command imports this package as it starts.
"""

TYPE_CHECKING = False  # Importing `typing` for this one name would add milliseconds to each of those starts.

if TYPE_CHECKING:
    from toolwatch.agent.agent import Agent
    from toolwatch.agent.scripted import ScriptedModel
    from toolwatch.core.feed.compositor import ProgressLine, merge_progress_line, render_progress
    from toolwatch.core.feed.config import StreamingConfig
    from toolwatch.core.fold.fold import fold
    from toolwatch.core.model.run import Run
    from toolwatch.host.commands.watch import watch
    from toolwatch.probe.calls.channel import emit_tool_progress, tool_progress_channel
    from toolwatch.probe.calls.tracking import tool_call, tracked
    from toolwatch.protocol.events import StreamEvent, StreamEventEmitter, StreamEventType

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

_MODULES = {
    "agent.agent": ("Agent",),
    "agent.scripted": ("ScriptedModel",),
    "core.feed.compositor": ("ProgressLine", "merge_progress_line", "render_progress"),
    "core.feed.config": ("StreamingConfig",),
    "protocol.events": ("StreamEvent", "StreamEventEmitter", "StreamEventType"),
    "core.fold.fold": ("fold",),
    "core.model.run": ("Run",),
    "host.commands.watch": ("watch",),
    "probe.calls.channel": ("emit_tool_progress", "tool_progress_channel"),
    "probe.calls.tracking": ("tool_call", "tracked"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = value = getattr(import_module(f"toolwatch.{module}"), name)
                return value
        raise AttributeError(f"module 'toolwatch' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
