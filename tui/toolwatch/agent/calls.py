"""The calls that one reply asks for: joined from its fragments, checked, and run at the same time."""

import asyncio
import inspect
import json
import threading
import uuid
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from toolwatch.agent.model import Fragment, Message, Model, Tool
from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.values.errors import describe

_WAKE_S = 0.1


class _BadCall(Exception):
    """The model's mistake. No tool ran, so there is no traceback worth showing."""


class PendingCall:
    """One call, from the model's first fragment of it to the outcome that the model is told."""

    def __init__(self, call: ToolCall, id: str | None) -> None:
        self.call = call
        self.id = id or f"call_{uuid.uuid4().hex}"
        self.arguments = ""
        self.extra: dict[str, Any] = {}
        """Fields that the server wants back with the call."""
        self.outcome = ""

    def as_tool_call(self) -> Message:
        """Broken arguments are left out: some servers refuse a conversation that holds them."""
        try:
            arguments = json.dumps(self._parsed(), ensure_ascii=False)
        except _BadCall:
            arguments = "{}"
        function = {"name": self.call.name, "arguments": arguments}
        return {"id": self.id, "type": "function", "function": function, **self.extra}

    def is_followed_by(self, fragment: Fragment) -> bool:
        """Whether a fragment with this call's number begins the next call. Some servers number every call 0."""
        return bool(fragment.name and (fragment.id != self.id if fragment.id else self.arguments))

    def as_tool_message(self) -> Message:
        return {"role": "tool", "tool_call_id": self.id, "content": self.outcome}

    def start(self) -> None:
        self.call.arguments = self.arguments
        self.call.start()

    def run(self, tools: Mapping[str, Tool], model: Model) -> None:
        try:
            work = self._bound(tools, model)
            with self.call as call:
                result = work()
                call.result = asyncio.run(_awaited(result)) if inspect.isawaitable(result) else result
            self.outcome = _for_the_model(call.result)
        except (Exception, asyncio.CancelledError) as error:
            cause = str(error) if isinstance(error, _BadCall) else error
            self.call.fail(cause)
            self.outcome = f"Error: {describe(cause)}"

    def _parsed(self) -> dict[str, Any]:
        try:
            arguments = json.loads(self.arguments.strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise _BadCall(f"the arguments are not valid JSON: {error}") from None
        if not isinstance(arguments, dict):
            raise _BadCall("the arguments are not a JSON object")
        return arguments

    def _bound(self, tools: Mapping[str, Tool], model: Model) -> Callable[[], object]:
        name = self.call.name
        if name not in tools:
            raise _BadCall(f"no tool is named {name!r}; the tools are: {', '.join(tools) or 'none'}")
        arguments = self._parsed()
        try:
            inspect.signature(tools[name]).bind(**arguments)
            return partial(tools[name], **model.typed(name, arguments))
        except TypeError as error:
            raise _BadCall(f"wrong arguments: {error}") from None


def run_together(calls: list[PendingCall], tools: Mapping[str, Tool], model: Model) -> None:
    """Run each in a daemon thread, so that a blocked tool never holds the interpreter's exit."""
    ends: SimpleQueue[BaseException | None] = SimpleQueue()

    def run(asked: PendingCall) -> None:
        try:
            asked.run(tools, model)
        except BaseException as error:  # `sys.exit` in a tool is meant for the program.
            ends.put(error)
        else:
            ends.put(None)

    for asked in calls:
        asked.start()
        threading.Thread(target=copy_context().run, args=(run, asked), name=asked.call.name, daemon=True).start()
    for _ in calls:
        if error := _next_end(ends):
            raise error


def _next_end(ends: SimpleQueue[BaseException | None]) -> BaseException | None:
    """Wait in short steps: the interrupt that quitting throws into this thread lands only while the thread runs."""
    while True:
        with suppress(Empty):
            return ends.get(timeout=_WAKE_S)


async def _awaited(result: Awaitable[object]) -> object:
    return await result


def _for_the_model(result: object) -> str:
    """The result in full. Only the copy that goes to the viewer is cut."""
    try:
        return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False, default=str)
    except (TypeError, ValueError):
        return str(result)
