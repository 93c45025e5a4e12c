"""Reporting a tool call: its start, its progress and its one end. Every live source goes through `ToolCall`."""

from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from time import perf_counter
from types import TracebackType
from typing import Any, Self

from toolwatch.core.errors import describe, format_traceback
from toolwatch.core.events import StreamEvent, StreamEventEmitter, StreamEventType
from toolwatch.core.text import keep_ends
from toolwatch.core.values import RESULT_CHARS, as_text, portable, portable_arguments
from toolwatch.probe.channel import Report, active_report, progress_event
from toolwatch.probe.ids import ids
from toolwatch.probe.secrets import scrubbed, worth_scrubbing
from toolwatch.probe.viewer import viewer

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
        self.errors_as_text = False
        """The source hands a failure on as a result, so a result that begins `Error:` counts as one."""
        self.ended = False
        self.before_end: list[Callable[[ToolCall], None]] = []
        self._wanted_id = id
        self._source = source
        self._names = {self.name, *aliases}
        self._emitter = emitter
        self._id = ""
        self._started = False
        self._secrets: list[str] = []
        self._twin_of: ToolCall | None = None
        self.seen_by = {source}
        self._twin_failure: BaseException | str | None = None
        self._users_sink: Report | None = None
        self._viewers_only = False

    @property
    def id(self) -> str:
        """Unique in the run."""
        if self._twin_of:
            return self._twin_of.id
        self._id = self._id or ids.take(self._wanted_id)
        return self._id

    def announce(self) -> None:
        """Report that the model has begun to write this call."""
        self._send(StreamEventType.DELTA_TOOL_CALL)

    def start(self) -> None:
        if self._started or not (viewer.watching or (self._emitter and self._emitter.has_callbacks)):
            return
        self._started = True
        outer = self.parent
        if outer and not self._id and self._source not in outer.seen_by and self._names & outer._names:
            self._twin_of = outer
            outer.seen_by.add(self._source)
            return
        _open[self] = None
        self.agent = self.agent or (outer.agent if outer else None)
        sink = active_report.get()
        owner = getattr(sink, "__self__", None)
        self._users_sink = owner._users_sink if isinstance(owner, ToolCall) else sink
        found: list[str] = []
        arguments = portable_arguments({} if self.arguments is None else self.arguments, found)
        self._secrets = worth_scrubbing(found) + (outer._secrets if outer else [])
        self._viewers_only = not (self._users_sink or self._emitter or self._secrets)
        self._send(StreamEventType.TOOL_CALL_START, arguments=self._scrubbed(arguments))

    def activate(self) -> None:
        """Make this the current call of the running context, for a source that has no block to wrap."""
        call = self._twin_of or self
        if self._started and _current.get() is not call:
            _current.set(call)
            active_report.set(call._report)

    def enter(self) -> None:
        """`activate`, until `leave`."""
        self._outside = _current.get(), active_report.get()
        self.activate()

    def leave(self) -> None:
        # Set, not reset: a generator may be closed in another context than the one that entered it.
        if self._started and (_current.get() is (self._twin_of or self) or current_call() is self):
            _current.set(self._outside[0])
            active_report.set(self._outside[1])

    def _report(self, output: str | None, fraction: float | None, metadata: dict[str, Any] | None) -> bool:
        self.progress(progress_event(output, fraction, metadata if isinstance(metadata, Mapping) else None))
        return True

    def show(self, text: str | None = None, fraction: float | None = None) -> None:
        """Report progress that exists only because somebody watches, and so reaches none of the program's sinks."""
        self.printed(progress_event(text, fraction, None))

    def progress(self, event: StreamEvent) -> None:
        """The call's sink. A sink that the program itself had opened around the call still hears the event."""
        if self._users_sink:
            self._users_sink(event.content, None, event.metadata)
        if self._twin_of:
            self._twin_of.progress(event)
            return
        event.tool_call = {"id": self._id, "name": self.name}
        if self._secrets or (event.content is not None and type(event.content) is not str):
            event.content = self._scrubbed(None if event.content is None else as_text(event.content))
        viewer.send(event)
        if self._emitter:
            self._emitter.emit(event)

    def printed(self, event: StreamEvent) -> None:
        """Report progress that exists only because somebody watches, and so reaches none of the program's sinks."""
        row = self._twin_of or self
        event.tool_call = {"id": row._id, "name": row.name}
        event.content = row._scrubbed(event.content)
        viewer.send(event)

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
        self.enter()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if not self._started:
            return
        self.leave()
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
        return scrubbed(data, self._secrets)

    def _send(
        self, kind: StreamEventType, error: str | None = None, metadata: dict[str, Any] | None = None, **fields: Any
    ) -> None:
        call = {"id": self.id, "name": self.name, **fields}
        if self.parent and kind is StreamEventType.TOOL_CALL_START:
            call["parent_id"] = self.parent.id
        event = StreamEvent(kind, perf_counter(), None, call, metadata or None, error, False, self.agent)
        viewer.send(event)
        if self._emitter:
            self._emitter.emit(event)
