"""One watched process, as the viewer sees it: what its probe reports becomes events of the run."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from time import perf_counter
from typing import Any, Protocol

from toolwatch.core.feed.details import ERROR, outcome_of
from toolwatch.probe.link.viewer import CAPTURED, DELIVERED, PRINTED
from toolwatch.protocol.controls import Control
from toolwatch.protocol.events import PROGRESS, StreamEvent, StreamEventType, call_of, metadata_of
from toolwatch.protocol.http_steps import HttpStep
from toolwatch.protocol.payloads import (
    AgentTextMetadata,
    ApprovalMetadata,
    ErrorMetadata,
    OutputMetadata,
    RequestEndMetadata,
    RequestStartMetadata,
    StartMetadata,
    ToolCallFields,
)
from toolwatch.protocol.scoping import scoped
from toolwatch.sources.live_input import Intake
from toolwatch.sources.model_apis.gate_access import GateAccess
from toolwatch.sources.model_apis.traffic import ModelTraffic
from toolwatch.sources.stdio.binary import BinaryFilter
from toolwatch.sources.stdio.lines import LineJoiner, Writer

_STARTS = (StreamEventType.TOOL_CALL_START, StreamEventType.DELTA_TOOL_CALL)
_ENDS = (StreamEventType.TOOL_CALL_RESULT, StreamEventType.ERROR)
_CAPTURED_LINES = 5_000
_OUTPUT_FLAGS: dict[str, OutputMetadata] = {
    PRINTED: {"printed": True},
    DELIVERED: {"printed": True, "delivered": True},
    CAPTURED: {"captured": True},
}


ProbeControl = Callable[[Control], None]
"""The way back to a process's probe. It never blocks, and drops nothing."""


class SharedByProcesses(Protocol):
    """What one process needs of the whole run. `ProbeHub` in `hub.py` provides it."""

    intake: Intake
    quit_at: float

    def gate_access(self, process: "ProcessEvents") -> GateAccess: ...

    def next_prefix(self) -> str: ...

    def note(self, event: StreamEvent) -> None: ...

    def without_drawing(self, writer: Writer, text: str) -> tuple[Writer, str]: ...

    def end_drawing(self, process: "ProcessEvents", call_id: str) -> None: ...

    def catch_up(self) -> None: ...

    def finish_terminal_lines(self) -> str: ...


@dataclass
class OpenCall:
    id: str
    """In the run."""
    name: str
    group: str
    inferred: bool = False
    """Only its subprocesses are reported. Its row is the fold's to open and to end, and there may be none."""
    captured: Counter[str] = field(default_factory=Counter)
    """Lines that the tool has read from its subprocess. If it reports one as its progress, that shows once."""

    @property
    def about(self) -> ToolCallFields:
        return (
            {"id": self.id, "name": self.name, "inferred": True}
            if self.inferred
            else {"id": self.id, "name": self.name}
        )


class ProcessEvents:
    """It is the probe's `Link`: directly in the viewer's own process, and behind a `ProbedProcess` for any other.

    So its `send_` methods are named from the probe's side. Here they receive, and put events in the run's `Intake`.
    """

    takes_all_output = True

    def __init__(self, hub: SharedByProcesses, control: ProbeControl, pid: int, label: str) -> None:
        self.control, self.pid = control, pid
        self.open_calls: dict[str, OpenCall] = {}
        self.open_questions: dict[str, ApprovalMetadata] = {}
        self.lines = LineJoiner(self._report_lines)
        self._hub, self._put = hub, hub.intake.put
        self.has_made_requests = False
        self._label = self._group = label
        self._binary = BinaryFilter()
        self._parent: tuple[ProcessEvents, str] | None = None
        self._traffic = ModelTraffic(self.send, hub.gate_access(self))

    @cached_property
    def prefix(self) -> str:
        """What keeps its ids apart from those of other processes."""
        return self._hub.next_prefix()

    def nest_under(self, parent: "ProcessEvents | None", call_id: str) -> None:
        self._parent = (parent, call_id) if parent else None
        call = self._parent_call()
        self._group = call.group if call else self._label

    def send(self, event: StreamEvent) -> None:
        kind, own_id = event.type, call_of(event).get("id") or ""
        if kind is not StreamEventType.NOTICE:
            event = scoped(event, self.prefix)
        if kind in _STARTS:
            event = self._with_origin(event)
            call, group = call_of(event), metadata_of(event, StartMetadata)["group"]
            self.open_calls[own_id] = OpenCall(call["id"] or "", call["name"] or "", group or "")
        elif kind in _ENDS and own_id:
            self._end_call(own_id, event.timestamp)
            if (event.timestamp or 0.0) >= self._hub.quit_at:
                event = _interrupted_unless_successful(event)
        elif kind is StreamEventType.SUBPROCESS_START and call_of(event).get("inferred"):
            name = call_of(event)["name"] or ""
            self.open_calls.setdefault(own_id, OpenCall(self.prefix + own_id, name, self._group, inferred=True))
        elif kind is StreamEventType.TOOL_CALL_END and call_of(event).get("inferred"):
            self._end_call(own_id, event.timestamp)
            return
        elif kind is StreamEventType.MODEL_REQUEST_START:
            event, self.has_made_requests = self._with_origin(event), True
        elif kind is StreamEventType.MODEL_REQUEST_END and (event.timestamp or 0.0) >= self._hub.quit_at:
            event = _interrupted_if_failed(event)
        elif kind is StreamEventType.DELTA_TEXT and self._parent:
            about: AgentTextMetadata = {"parent_id": self._parent_id(), **metadata_of(event, AgentTextMetadata)}
            event = replace(event, metadata=about)
        self._hub.note(event)
        self._put(event)

    def send_progress(self, call_id: str, time: float, text: str | None, fraction: float | None, metadata: Any) -> None:
        """`metadata` is the tool's own, and has not been checked yet."""
        if fraction is not None:
            metadata = {**metadata, "progress": fraction} if metadata else {"progress": fraction}
        call = self.open_calls.get(call_id) if call_id else self._parent_call()
        if call is None:  # It comes from a thread that has outlived its call.
            self._put(StreamEvent(PROGRESS, time, text, {"id": self.prefix + call_id} if call_id else None, metadata))
            return
        if call.captured and text and call.captured[line := text.strip()]:
            call.captured[line] -= 1
            text = None
        self._put(StreamEvent(PROGRESS, time, text, call.about, metadata))

    def send_output(self, writer: tuple[str | None, int, str, str], time: float, text: str) -> None:
        writer, text = self._hub.without_drawing(Writer(*writer), self._binary.readable(writer, text))
        self.lines.write(writer, time, text)

    def send_http(self, step: HttpStep) -> None:
        self._traffic.read(step)

    def send_secret(self, secret: str) -> None:
        self._hub.intake.learn_secret(secret)

    def send_environment(self, variables: dict[str, str]) -> None:
        self._hub.intake.learn_environment(variables)

    def send_question(self, key: str, kind: str, text: str, call_id: str | None, thread: int) -> None:
        if not text:
            self.catch_up(wait=False)
            text = self.lines.finish(lambda writer: writer.thread == thread) or self._hub.finish_terminal_lines()
        call = self.open_calls.get(call_id) if call_id else self._parent_call()
        about = ApprovalMetadata(approval_id=self.prefix + key, call_id=call.id if call else None, kind=kind)
        self.open_questions[key] = about
        self._put(StreamEvent(StreamEventType.APPROVAL_REQUEST, content=text, metadata=about))

    def send_answered(self, key: str, approved: bool) -> None:
        if about := self.open_questions.pop(key, None):
            self._put(StreamEvent(StreamEventType.APPROVAL_RESULT, metadata=about | {"approved": approved}))

    def flush(self) -> None:
        """Nothing waits here."""

    def catch_up(self, wait: bool) -> None:
        self._hub.catch_up()

    def close(self) -> None:
        """The process has ended, and so has all that it left open."""
        self.lines.finish(lambda writer: True)
        self._traffic.close()
        for key in list(self.open_questions):
            self.send_answered(key, approved=False)
        while self.open_calls:
            if not (call := self.open_calls.popitem()[1]).inferred:
                self._put(_interruption(call.about))

    def _end_call(self, own_id: str, time: float | None) -> None:
        self._hub.end_drawing(self, own_id)
        self.lines.finish(lambda writer: writer.call_id == own_id, time)
        self.open_calls.pop(own_id, None)

    def _parent_id(self) -> str | None:
        return None if self._parent is None else self._parent[0].prefix + self._parent[1]

    def _parent_call(self) -> OpenCall | None:
        return None if self._parent is None else self._parent[0].open_calls.get(self._parent[1])

    def _with_origin(self, event: StreamEvent) -> StreamEvent:
        """A row with no group or parent of its own has those of its process."""
        metadata = metadata_of(event, RequestStartMetadata).copy()
        metadata["pid"], metadata["group"] = self.pid, metadata.get("group") or self._group
        call = call_of(event).copy()
        holder = call or metadata
        if self._parent and holder.get("parent_id") is None:
            holder["parent_id"] = self._parent_id()
        return replace(event, metadata=metadata, tool_call=call or None)

    def _report_lines(self, writer: Writer, time: float, text: str) -> None:
        metadata: OutputMetadata = {"stream": writer.stream, **_OUTPUT_FLAGS[writer.kind]}
        call = self.open_calls.get(writer.call_id) if writer.call_id else self._parent_call()
        # An inferred call may prove to be none, so the console keeps what its subprocess prints.
        if (call is None or call.inferred) and writer.kind != CAPTURED:
            self._put(StreamEvent(StreamEventType.CONSOLE_OUTPUT, time, text, None, metadata.copy()))
        if call is None:
            return
        if writer.kind == CAPTURED and text.endswith("\n"):
            if len(call.captured) > _CAPTURED_LINES:
                call.captured.clear()
            call.captured.update(map(str.strip, text.splitlines()))
        self._put(StreamEvent(PROGRESS, time, text, call.about, metadata))


def _interrupted_unless_successful(end: StreamEvent) -> StreamEvent:
    """After a quit, a cancelled task or a failure is taken as the quit's doing."""
    metadata = metadata_of(end, ErrorMetadata)
    if end.error == "cancelled":
        return _interruption(call_of(end))
    if outcome_of(end).state == ERROR:
        return replace(end, type=StreamEventType.ERROR, metadata=metadata | {"interrupted": True})
    return end


def _interrupted_if_failed(request_end: StreamEvent) -> StreamEvent:
    metadata = metadata_of(request_end, RequestEndMetadata)
    status = metadata.get("status")
    if request_end.error is None and not (isinstance(status, int) and status >= 400):
        return request_end
    return replace(request_end, metadata=metadata | {"interrupted": True})


def _interruption(call: ToolCallFields) -> StreamEvent:
    about = ToolCallFields(id=call["id"], name=call["name"])
    return StreamEvent(StreamEventType.ERROR, perf_counter(), tool_call=about, metadata=ErrorMetadata(interrupted=True))
