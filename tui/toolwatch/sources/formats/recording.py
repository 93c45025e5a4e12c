"""toolwatch's own recordings: one run, several in a row, or one that has lost its first lines."""

from collections.abc import Iterable
from typing import Any, ClassVar

from toolwatch.protocol.events import StreamEvent, StreamEventType, call_of, cut_short, metadata_of, notice, payload
from toolwatch.protocol.file_formats import RECORDING_FORMAT, RECORDING_VERSION
from toolwatch.protocol.payloads import RequestMetadata, RequestStartMetadata, ToolCallFields
from toolwatch.protocol.scoping import scope_prefix, scoped
from toolwatch.sources.formats.format_reader import FormatReader, Record
from toolwatch.sources.formats.numbers import number, seconds
from toolwatch.usage_error import UsageError

_TYPES: dict[Any, StreamEventType] = {kind.value: kind for kind in StreamEventType}
_RUN_START, _RUN_END = StreamEventType.RUN_START, StreamEventType.RUN_END
_CALL_START, _REQUEST_START = StreamEventType.TOOL_CALL_START, StreamEventType.MODEL_REQUEST_START
_ABOUT_A_CALL = (StreamEventType.TOOL_PROGRESS, StreamEventType.TOOL_CALL_RESULT, StreamEventType.ERROR)
_ABOUT_A_REQUEST = (StreamEventType.MODEL_DELTA, StreamEventType.MODEL_REQUEST_END)
_OURS_ALONE = ("run_start", "run_end", "console_output", "delta_text", "model_delta", "model_request_end")
_NUMERIC_METADATA = frozenset(
    {"progress", "exit_code", "count", "status", "pid", "kept", "retry_after_s", "duration_s", "cost_usd"}
    | {"input_tokens", "cached_tokens", "output_tokens"}
)


class RecordingReader(FormatReader):
    name: ClassVar[str] = RECORDING_FORMAT
    title: ClassVar[str] = "a toolwatch recording"

    def __init__(self) -> None:
        self._runs = 0
        self._prefix = ""
        self._awaiting_run_start = False
        self._recorded_at: float | None = None
        self._latest: float | None = None
        self._shift: float | None = 0.0
        """Added to this run's times, so that it follows the run before. `None` until its first time is seen."""
        self._started: set[object] | None = None
        """In a run that has lost its beginning, the calls and requests whose start has been reported."""

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = str(record.get("type"))
        if record.get("format") == RECORDING_FORMAT or kind in _OURS_ALONE:
            return True
        return kind in _TYPES and isinstance(record.get("tool_call"), dict)

    def read(self, record: Record) -> Iterable[StreamEvent] | None:
        get = record.get
        if (kind := _TYPES.get(get("type"))) is None:
            return self._header(record) if get("format") == RECORDING_FORMAT else None
        if kind is StreamEventType.MODEL_REPLY and not self.masked:  # It is packed, so it could not be masked now.
            return []
        call, metadata = get("tool_call"), get("metadata")
        if type(call) is dict and "result_summary" in call:  # Recordings of earlier releases may have this name.
            call["summary"] = call.pop("result_summary") or call.get("summary")
        if not self.confirmed and kind.startswith("tool_"):
            if call is None and metadata is None:
                return None
            self.confirmed = True
        if self.ended:  # Events after `run_end` are masked again.
            self.masked = False
        events = []
        if kind is _RUN_START:
            events = [] if self._awaiting_run_start else self._next_run()
            if self._awaiting_run_start and self._recorded_at is not None:  # Older recordings have only the header's.
                metadata = {"unix_time": self._recorded_at} | payload(metadata)
            self._awaiting_run_start = False
        elif not self._runs or (self.ended and kind in (_CALL_START, _REQUEST_START)):
            events = self._run_without_beginning()
        elif kind is _CALL_START:
            self._awaiting_run_start = False
        if kind is _RUN_END:
            self.ended, self._awaiting_run_start = True, False

        time = get("timestamp")
        if type(time) is not float and time is not None and (time := seconds(time)) is None:
            events.append(notice("Some timestamps are not numbers, so those times are unknown."))
        if time is not None:
            if self._shift is None:
                self._shift = 0.0 if self._latest is None else self._latest - time
            time += self._shift
            if self._latest is None or time > self._latest:
                self._latest = time
        if type(metadata) is dict:
            for key in metadata:
                if type(metadata[key]) is str and key in _NUMERIC_METADATA:
                    metadata[key] = number(metadata[key])

        event = StreamEvent(
            kind,
            time,
            get("content"),
            call,
            metadata,
            get("error"),
            get("is_reasoning", False),
            get("agent_id"),
            get("session_id"),
            get("run_id"),
        )
        if self._prefix:
            event = scoped(event, self._prefix)
        if self._started is not None:
            events += _lost_start(event, self._started)
        events.append(event)
        return events

    def finish(self) -> Iterable[StreamEvent]:
        if self._runs > 1:
            yield notice(f"This file holds {self._runs} runs, shown one after another.")
        if not self.ended:
            yield cut_short()

    def _header(self, header: Record) -> list[StreamEvent]:
        version = header.get("version")
        if number(version) not in range(1, RECORDING_VERSION + 1):
            raise UsageError(
                f"the recording is in format version {version!r:.40}, and this toolwatch reads up to version "
                f"{RECORDING_VERSION}; upgrade toolwatch"
            )
        masked = header.get("masked") is True and (self.masked or not self._runs)
        events = self._next_run()
        self.masked = masked
        self.confirmed = self._awaiting_run_start = True
        self._recorded_at = seconds(header.get("recorded_at"))
        return events

    def _next_run(self) -> list[StreamEvent]:
        """Begin a run, and end the one before if the file does not."""
        events = []
        if self._runs and not self.ended:
            events = [notice(f"Run {self._runs} in this file was cut short."), cut_short()]
        self._runs += 1
        self.masked = False
        self._prefix, self._shift, self._started, self.ended = scope_prefix(self._runs), None, None, False
        return events

    def _run_without_beginning(self) -> list[StreamEvent]:
        events = self._next_run()
        self._started = set()
        return [*events, notice("The beginning of the recording is missing, so earlier calls are not shown.")]


def _lost_start(event: StreamEvent, started: set[object]) -> list[StreamEvent]:
    """A start with no time, for a call or request that was under way where the file begins."""
    call, request_id = call_of(event), metadata_of(event, RequestMetadata).get("request_id")
    if event.type is _CALL_START or event.type is _REQUEST_START:
        started.add(call.get("id", request_id))
        return []
    if event.type in _ABOUT_A_CALL and (key := call.get("id")) is not None:
        start = StreamEvent(_CALL_START, None, tool_call=ToolCallFields(id=key, name=call.get("name")))
    elif event.type in _ABOUT_A_REQUEST and (key := request_id) is not None:
        start = StreamEvent(_REQUEST_START, None, metadata=RequestStartMetadata(request_id=key))
    else:
        return []
    if key in started:
        return []
    started.add(key)
    start.agent_id = event.agent_id
    return [start]
