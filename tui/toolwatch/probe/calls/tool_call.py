"""Reporting a tool call: its start, its progress and its one end. Every live source goes through `ToolCall`."""

from collections.abc import Callable, Iterable, Mapping
from time import perf_counter
from types import TracebackType
from typing import Any, Self, cast

from toolwatch.probe.calls.channel import Report, active_report, progress_event
from toolwatch.probe.calls.context import entered_call, running_call
from toolwatch.probe.calls.groups import current_group
from toolwatch.probe.calls.ids import ids
from toolwatch.probe.calls.interruptions import is_ctrl_c
from toolwatch.probe.calls.stacks import CodePosition, mark_position, stack_of
from toolwatch.probe.calls.tracebacks import Failure, failure_of
from toolwatch.probe.link.viewer import viewer
from toolwatch.probe.turns import inferred_calls
from toolwatch.protocol.events import StreamEvent, StreamEventEmitter, StreamEventType
from toolwatch.protocol.payloads import ErrorMetadata, StackMetadata, StartMetadata, ToolCallFields
from toolwatch.values.errors import describe
from toolwatch.values.json_data import RESULT_CHARS, as_number, as_text, portable, portable_arguments
from toolwatch.values.text import keep_ends

_open: dict["ToolCall", None] = {}

current_call = cast("Callable[[], ToolCall | None]", running_call)
"""The innermost open call of this thread or task, with its full type."""


def open_calls() -> list["ToolCall"]:
    """The open calls of every thread and task, in start order."""
    return list(_open)


def report_stack(call_id: str) -> None:
    """Answer the viewer's question where a call is. It is asked from a thread that is not the program's."""
    positions = next((call.positions for call in open_calls() if call.id == call_id), None)
    if positions is None and (positions := inferred_calls.positions_of(call_id)) is None:
        return
    stack = stack_of(positions)
    metadata: StackMetadata = {"unavailable": stack} if isinstance(stack, str) else {"frames": stack}
    viewer.send(StreamEvent(StreamEventType.CALL_STACK, tool_call=ToolCallFields(id=call_id), metadata=metadata))


class ToolCall:
    """One call, reported to the viewer and to `emitter`. With nobody listening at its start it does nothing.

    Use it as a context manager, or call `start`, `activate` and then `succeed` or `fail` from a framework's
    callbacks. The first end wins.

    A call that opens directly inside the same tool's call from another `source` is a duplicate: one call, seen twice.
    It shares the outer call's row, and if it fails, so does that row, even where the framework goes on to report a
    success. `aliases` are other names that the same tool may be seen under.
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
        self.seen_by = {source}
        self.positions: list[CodePosition] = []
        """The threads and tasks that work for the call now."""
        self._wanted_id = None if id is None else as_text(id)
        self._source = source
        self._names = {self.name, *aliases}
        self._emitter = emitter
        self._id: str | None = None
        self._started = False
        self._duplicate_of: ToolCall | None = None
        self._duplicate_failure: BaseException | str | None = None
        self._child_failure: Failure | None = None
        self._users_sink: Report | None = None
        self._position: CodePosition | None = None

    @property
    def id(self) -> str:
        """Unique in the process."""
        if self._duplicate_of:
            return self._duplicate_of.id
        if self._id is None:
            self._id = ids.take(self._wanted_id)
        return self._id

    @property
    def is_duplicate(self) -> bool:
        return self._duplicate_of is not None

    def announce(self) -> None:
        """Report that the model has begun to write this call."""
        self._send(StreamEventType.DELTA_TOOL_CALL, {}, _where())

    def start(self) -> None:
        if self._started or not (viewer.link or (self._emitter and self._emitter.has_callbacks)):
            return
        self._started = True
        viewer.before_call()
        outer = self.parent
        if outer and self._id is None and self._source not in outer.seen_by and self._names & outer._names:
            self._duplicate_of = outer
            outer.seen_by.add(self._source)
            return
        _open[self] = None
        self.agent = self.agent or (outer.agent if outer else None)
        self._users_sink = _users_sink(active_report.get())
        arguments = _copied(portable_arguments, {} if self.arguments is None else self.arguments)
        fields: ToolCallFields = {"arguments": arguments}
        if outer:
            fields["parent_id"] = outer.id
        self._send(StreamEventType.TOOL_CALL_START, fields, _where())

    def activate(self) -> None:
        """Make this the current call of the running context, for a source that has no block to wrap."""
        row = self._duplicate_of or self
        if self._started:
            if entered_call.get() is not row:
                entered_call.set(row)
                active_report.set(row._report if row._users_sink or row._emitter else row._report_to_viewer)
            self._position = mark_position()
            row.positions.append(self._position)

    def enter(self) -> None:
        """`activate`, until `leave`."""
        self._outside = entered_call.get(), active_report.get()
        self.activate()

    def leave(self) -> None:
        row = self._duplicate_of or self
        if self._position in row.positions:
            row.positions.remove(self._position)
        # Set, not reset: a generator may be closed in another context than the one that entered it.
        if self._started and (entered_call.get() is row or current_call() is self):
            entered_call.set(self._outside[0])
            active_report.set(self._outside[1])

    def join_from_another_thread(self) -> Callable[[], None]:
        """Make this the current call of a thread that works for it. Returns the function that undoes this.

        Unwatched, progress from that thread would reach none of the program's sinks, so it reaches none here.
        """
        position = mark_position()
        self.positions.append(position)
        call_token, report_token = entered_call.set(self), active_report.set(self._report_to_viewer)

        def leave() -> None:
            active_report.reset(report_token)
            entered_call.reset(call_token)
            self.positions.remove(position)

        return leave

    def forget_inherited_calls(self) -> None:
        """In a forked child. The open calls are the parent's, and their progress goes to the call that forked."""
        for call in open_calls():
            call.ended, call._id = True, ""
        _open.clear()

    def progress(self, event: StreamEvent) -> None:
        """Report progress that came through a framework's own channel."""
        (self._duplicate_of or self)._report(event.content, None, event.metadata)

    def show(self, text: str | None = None, fraction: float | None = None) -> None:
        """Report progress that exists only because somebody watches, and so reaches none of the program's sinks."""
        self._report_to_viewer(text, fraction, None)

    def show_no_fraction(self) -> None:
        self._report_to_viewer(None, None, {"no_fraction": True})

    def succeed(self, result: object = None) -> None:
        if self._duplicate_failure is not None:
            self.fail(self._duplicate_failure)
        elif self._end(None):
            fields: ToolCallFields = {"result": _copied(_portable_result, result)}
            if self.errors_as_text:
                fields["errors_as_text"] = True
            self._send(StreamEventType.TOOL_CALL_RESULT, fields)

    def fail(self, error: BaseException | str) -> None:
        if isinstance(error, GeneratorExit):
            self.interrupt("stopped early")
        elif is_ctrl_c(error):
            self.interrupt()
        if not self._end(error):
            return
        description, metadata = keep_ends(describe(error), RESULT_CHARS), None
        if isinstance(error, BaseException) and error.__traceback__:
            failure = failure_of(error, error.__traceback__, description, self._child_failure)
            metadata = ErrorMetadata(traceback=failure.traceback)
            if self.parent:
                self.parent._child_failure = failure
        self._send(StreamEventType.ERROR, {}, metadata, description)

    def interrupt(self, reason: str | None = None) -> None:
        """End a call that has neither succeeded nor failed. If it is resumed, that is a new call."""
        if self._duplicate_of and not self.ended:
            self._duplicate_of.interrupt(reason)
        if self._end(None):
            self._send(StreamEventType.ERROR, {}, ErrorMetadata(interrupted=True), reason)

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

    def _report(self, output: str | None, fraction: float | None, metadata: Mapping[str, Any] | None) -> bool:
        """A sink that the program had opened around the call still gets its progress."""
        if self._users_sink or self._emitter:
            event = progress_event(output, fraction, metadata if isinstance(metadata, Mapping) else None)
            if self._users_sink:
                self._users_sink(output, None, event.metadata)
            if self._emitter:
                event.tool_call = ToolCallFields(id=self.id, name=self.name)
                event.content = None if output is None else as_text(output)
                self._emitter.emit(event)
        return self._report_to_viewer(output, fraction, metadata)

    def _report_to_viewer(self, output: str | None, fraction: float | None, metadata: Mapping[str, Any] | None) -> bool:
        if link := viewer.link:
            if output is not None and type(output) is not str:
                output = as_text(output)
            if fraction is not None and type(fraction) is not float:
                fraction = as_number(fraction)
            copied = None if metadata is None else _portable_metadata(metadata)
            link.send_progress(self._id or self.id, perf_counter(), output, fraction, copied)
        return True

    def _end(self, failure: BaseException | str | None) -> bool:
        """Close the call, and say whether its end is to be reported."""
        if self.ended or not self._started:
            return False
        for finish in self.before_end:
            finish(self)
        self.ended = True
        _open.pop(self, None)
        if not _open:
            viewer.after_last_call()
        if self._duplicate_of:
            self._duplicate_of.seen_by.discard(self._source)
            self._duplicate_of._duplicate_failure = failure
        return self._duplicate_of is None

    def _send(
        self,
        kind: StreamEventType,
        fields: ToolCallFields,
        metadata: StartMetadata | ErrorMetadata | None = None,
        error: str | None = None,
    ) -> None:
        call: ToolCallFields = {"id": self.id, "name": self.name, **fields}
        event = StreamEvent(kind, perf_counter(), None, call, metadata, error, False, self.agent)
        viewer.send(event)
        if self._emitter:
            self._emitter.emit(event)


def _where() -> StartMetadata | None:
    """The first event of a call decides its group."""
    group = current_group.get()
    return StartMetadata(group=group) if group else None


def _users_sink(report: Report | None) -> Report | None:
    """The sink that the program itself has opened, past any calls in between."""
    owner = getattr(report, "__self__", None)
    if not isinstance(owner, ToolCall):
        return report
    return owner._users_sink if report == owner._report else None


def _copied(copy: Callable[[object, list[str]], Any], value: object) -> Any:
    """The value as JSON data. What its class hides on purpose is left out, and masked wherever else it turns up."""
    hidden: list[str] = []
    data = copy(value, hidden)
    for secret in hidden:
        viewer.send_secret(secret)
    return data


def _portable_result(result: object, hidden: list[str]) -> Any:
    return portable(result, RESULT_CHARS, hidden)


def _portable_metadata(metadata: object) -> dict[str, Any] | None:
    if not isinstance(metadata, Mapping):
        return None
    copied: dict[str, Any] = portable(dict(metadata))
    if "progress" in metadata:  # A NumPy number or a `Decimal` would become text.
        copied["progress"] = as_number(metadata["progress"])
    return copied
