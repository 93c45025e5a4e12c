"""Reporting a tool call: its start, its progress and its one end. Every live source goes through `ToolCall`."""

import functools
import inspect
import itertools
import re
import threading
import traceback
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from time import perf_counter
from types import TracebackType
from typing import Any, ParamSpec, Self, TypeVar, cast

from toolwatch.core.channel import active_sink
from toolwatch.core.events import Sink, StreamEvent, StreamEventEmitter, StreamEventType, viewers
from toolwatch.core.text import keep_ends
from toolwatch.core.values import MASK, RESULT_CHARS, as_text, portable, portable_arguments

_P = ParamSpec("_P")
_R = TypeVar("_R")
_MIN_SECRET_CHARS = 8  # A shorter value would also match ordinary words in the call's output.

_current: ContextVar["ToolCall | None"] = ContextVar("toolwatch_call", default=None)


_open: dict["ToolCall", None] = {}


def open_calls() -> list["ToolCall"]:
    """The open calls of every thread and task, in start order."""
    return list(_open)


def current_call() -> "ToolCall | None":
    """The innermost open call of this thread or task."""
    call = _current.get()
    while call is not None and call.ended:
        call = call.parent
    return call


class _Ids:
    """Keeps a framework's id where it is new to the run, and makes one up where it is missing or reused."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.reset()

    def reset(self) -> None:
        self._given: set[str] = set()
        self._made = 0

    def take(self, wanted: str | None) -> str:
        with self._lock:
            if wanted and wanted not in self._given:
                like_ours = re.fullmatch(r"call_([1-9][0-9]{0,17})", wanted)
                if not like_ours or int(like_ours[1]) > self._made:
                    self._given.add(wanted)
                    return wanted
            self._made = next(n for n in itertools.count(self._made + 1) if f"call_{n}" not in self._given)
            return f"call_{self._made}"


ids = _Ids()


class ToolCall:
    """One call, reported to the viewers and to `emitter`. With nobody listening at its start it does nothing.

    Use it as a context manager, or call `start`, `activate` and then `succeed` or `fail` from a framework's
    callbacks. The first end wins.

    A call that opens directly inside the same tool's call from another `source` is that call seen twice. It adds
    no row, and if it fails, so does the outer one, even where the framework goes on to report a success.
    `aliases` are other names that the same tool may be seen under.
    """

    def __init__(
        self,
        name: str,
        arguments: object = None,
        *,
        id: str | None = None,
        agent: str | None = None,
        parent: "ToolCall | None" = None,
        source: str = "tracked",
        aliases: Iterable[str] = (),
        emitter: StreamEventEmitter | None = None,
    ) -> None:
        self.name = as_text(name)
        self.arguments = arguments
        self.result: object = None
        self.agent = agent
        self.parent = parent or current_call()
        self.ended = False
        self.before_end: list[Callable[[ToolCall], None]] = []
        self._wanted_id = id
        self._source = source
        self._names = {self.name, *aliases}
        self._emitter = emitter
        self._reference: dict[str, Any] = {}
        self._started = False
        self._secrets: list[str] = []
        self._twin_of: ToolCall | None = None
        self.seen_by = {source}
        self._twin_failure: BaseException | str | None = None
        self._users_sink: Sink | None = None

    @property
    def id(self) -> str:
        """Unique in the run."""
        if self._twin_of:
            return self._twin_of.id
        if not self._reference:
            self._reference = {"id": ids.take(self._wanted_id), "name": self.name}
        return str(self._reference["id"])

    def announce(self) -> None:
        """Report that the model has begun to write this call."""
        self._send(StreamEventType.DELTA_TOOL_CALL)

    def start(self) -> None:
        if self._started or not (viewers.has_callbacks or (self._emitter and self._emitter.has_callbacks)):
            return
        self._started = True
        outer = self.parent
        if outer and not self._reference and self._source not in outer.seen_by and self._names & outer._names:
            self._twin_of = outer
            outer.seen_by.add(self._source)
            return
        _open[self] = None
        self.agent = self.agent or (outer.agent if outer else None)
        sink = active_sink.get()
        owner = getattr(sink, "__self__", None)
        self._users_sink = owner._users_sink if isinstance(owner, ToolCall) else sink
        found: list[str] = []
        arguments = portable_arguments({} if self.arguments is None else self.arguments, found)
        self._secrets = [secret for secret in found if len(secret) >= _MIN_SECRET_CHARS]
        self._secrets += outer._secrets if outer else []
        self._send(StreamEventType.TOOL_CALL_START, arguments=self._scrubbed(arguments))

    def activate(self) -> None:
        """Make this the current call of the running context, for a source that has no block to wrap."""
        call = self._twin_of or self
        if self._started and _current.get() is not call:
            _current.set(call)
            active_sink.set(call.progress)

    def progress(self, event: StreamEvent) -> None:
        """The call's sink. A sink that the program itself had opened around the call still hears the event."""
        if self._users_sink:
            self._users_sink(StreamEvent(event.type, event.timestamp, event.content, None, event.metadata))
        if self._twin_of:
            self._twin_of.progress(event)
            return
        event.tool_call = self._reference
        if self._secrets or (event.content is not None and type(event.content) is not str):
            event.content = self._scrubbed(None if event.content is None else as_text(event.content))
        viewers.emit(event)
        if self._emitter:
            self._emitter.emit(event)

    def printed(self, event: StreamEvent) -> None:
        """Report progress that exists only because somebody watches, and so reaches none of the program's sinks."""
        row = self._twin_of or self
        event.tool_call = row._reference
        event.content = row._scrubbed(event.content)
        viewers.emit(event)

    def succeed(self, result: object = None) -> None:
        if self._twin_failure is not None:
            self.fail(self._twin_failure)
        elif self._end(None):
            self._send(StreamEventType.TOOL_CALL_RESULT, result=self._scrubbed(portable(result)))

    def fail(self, error: BaseException | str) -> None:
        if isinstance(error, KeyboardInterrupt):
            self.interrupt()
        if not self._end(error):
            return
        metadata: dict[str, Any] = {}
        if isinstance(error, BaseException) and error.__traceback__:
            metadata["traceback"] = self._scrubbed(keep_ends(format_traceback(error), RESULT_CHARS))
        self._send(StreamEventType.ERROR, self._scrubbed(keep_ends(describe(error), RESULT_CHARS)), metadata)

    def interrupt(self, reason: str | None = None) -> None:
        """End a call that has neither succeeded nor failed. If it is resumed, that is a new call."""
        if self._twin_of and not self.ended:
            self._twin_of.interrupt(reason)
        if self._end(None):
            self._send(StreamEventType.ERROR, reason, {"interrupted": True})

    def __enter__(self) -> Self:
        self.start()
        self._outside = _current.get(), active_sink.get()
        self.activate()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if not self._started:
            return
        # Set, not reset: a generator may be closed in another context than the one that entered it.
        if _current.get() is (self._twin_of or self) or current_call() is self:
            _current.set(self._outside[0])
            active_sink.set(self._outside[1])
        if error is None:
            self.succeed(self.result)
        else:
            self.fail(error)

    def _end(self, failure: BaseException | str | None) -> bool:
        """Close the call, and say whether its end is to be reported."""
        if self.ended or not self._started:
            return False
        for finish in self.before_end:
            finish(self)
        self.ended = True
        _open.pop(self, None)
        if self._twin_of:
            self._twin_of.seen_by.discard(self._source)
            self._twin_of._twin_failure = failure
        return self._twin_of is None

    def _scrubbed(self, data: Any) -> Any:
        """JSON data without the values of this call's secret arguments, which errors and logs like to repeat."""
        if not self._secrets:
            return data
        if isinstance(data, str):
            return functools.reduce(lambda text, secret: text.replace(secret, MASK), self._secrets, data)
        if isinstance(data, dict):
            return {key: self._scrubbed(item) for key, item in data.items()}
        return [self._scrubbed(item) for item in data] if isinstance(data, list) else data

    def _send(
        self, kind: StreamEventType, error: str | None = None, metadata: dict[str, Any] | None = None, **fields: Any
    ) -> None:
        call = {"id": self.id, "name": self.name, **fields}
        if self.parent and kind is StreamEventType.TOOL_CALL_START:
            call["parent_id"] = self.parent.id
        event = StreamEvent(kind, perf_counter(), None, call, metadata or None, error, False, self.agent)
        viewers.emit(event)
        if self._emitter:
            self._emitter.emit(event)


def describe(error: BaseException | str) -> str:
    """An exception as `ValueError: its message`."""
    if isinstance(error, str):
        return error
    name = type(error).__name__
    if name == "CancelledError":
        return "cancelled"
    message = as_text(error)
    return f"{name}: {message}" if message else name


def format_traceback(error: BaseException) -> str:
    """The traceback as Python would print it, from the first frame that is not toolwatch's."""
    trace = error.__traceback__
    while trace and str(trace.tb_frame.f_globals.get("__name__")).partition(".")[0] in ("toolwatch", "runpy"):
        trace = trace.tb_next
    return "".join(traceback.format_exception(type(error), error, trace))


def tool_call(name: str, arguments: object = None) -> ToolCall:
    """Report the `with` block as a call: done if it ends, failed if it raises. Set `.result` to show a result."""
    return ToolCall(name, arguments)


def tracked(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Report each call of a function or coroutine function, with its arguments and result."""
    name = getattr(function, "__name__", type(function).__name__)
    signature = functools.cache(lambda: inspect.signature(function))

    def call_with(args: tuple[Any, ...], kwargs: dict[str, Any]) -> ToolCall:
        try:
            named = dict(signature().bind(*args, **kwargs).arguments)
        except (TypeError, ValueError):
            named = {"args": args, **kwargs}
        named.pop("self", None)
        return ToolCall(name, named)

    @functools.wraps(function)
    def run(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        if not viewers.has_callbacks:
            return function(*args, **kwargs)
        with call_with(args, kwargs) as call:
            call.result = result = function(*args, **kwargs)
        return result

    @functools.wraps(function)
    async def run_async(*args: _P.args, **kwargs: _P.kwargs) -> Any:
        if not viewers.has_callbacks:
            return await cast(Any, function(*args, **kwargs))
        with call_with(args, kwargs) as call:
            call.result = await cast(Any, function(*args, **kwargs))
        return call.result

    return cast(Callable[_P, _R], run_async) if inspect.iscoroutinefunction(function) else run
