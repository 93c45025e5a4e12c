"""An MCP server's log messages, as the output of the call that it is working on."""

from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.values.json_data import as_text


class Logs:
    """A message does not say which request it belongs to. Unless just one is open, it goes to the console."""

    def __init__(self) -> None:
        self._open_calls: WeakKeyDictionary[object, set[ToolCall]] = WeakKeyDictionary()

    def follow(self, session: object, call: ToolCall) -> None:
        calls = self._open_calls.setdefault(session, set())
        calls.add(call)
        call.before_end.append(calls.discard)

    def note_notification(self, session: object, method: str, params: Mapping[str, Any] | None) -> None:
        if method != "notifications/message" or not params:
            return
        line = ": ".join(as_text(params[name]) for name in ("level", "logger", "data") if params.get(name) is not None)
        calls = list(self._open_calls.get(session, ()))
        if len(calls) == 1:
            calls[0].show(line)
        else:
            viewer.send(StreamEvent(StreamEventType.CONSOLE_OUTPUT, content=f"{line}\n"))
