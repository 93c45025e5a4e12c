"""The one event type, and the emitter that hands events to callbacks."""

import logging
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from time import perf_counter
from typing import Any, TypeVar

from toolwatch.protocol.payloads import RunEndMetadata, ToolCallFields

logger = logging.getLogger("toolwatch")

_Metadata = TypeVar("_Metadata", bound=Mapping[str, object])


class StreamEventType(StrEnum):
    """What an event means. Each value is the lower-case name."""

    TOOL_CALL_START = auto()
    DELTA_TOOL_CALL = auto()
    TOOL_PROGRESS = auto()
    TOOL_CALL_RESULT = auto()
    TOOL_CALL_END = auto()
    ERROR = auto()
    DELTA_TEXT = auto()
    TODO_UPDATED = auto()
    STREAM_END = auto()

    # toolwatch's own.
    APPROVAL_REQUEST = auto()
    APPROVAL_RESULT = auto()
    CONSOLE_OUTPUT = auto()
    RUN_START = auto()
    RUN_END = auto()
    NOTICE = auto()
    OUTPUT_SHED = auto()
    MODEL_REQUEST_START = auto()
    MODEL_DELTA = auto()
    MODEL_REQUEST_END = auto()
    MODEL_COST = auto()
    MODEL_REPLY = auto()
    USER_MESSAGE = auto()
    CALL_STACK = auto()
    SUBPROCESS_START = auto()
    SUBPROCESS_END = auto()
    GROUP_END = auto()
    REQUEST_HELD = auto()
    REQUEST_RELEASED = auto()
    GATE_STATE = auto()

    # Named so that code written for PraisonAI still imports. They change no state.
    REQUEST_START = auto()
    HEADERS_RECEIVED = auto()
    FIRST_TOKEN = auto()
    LAST_TOKEN = auto()
    STREAM_UNAVAILABLE = auto()
    RETRY = auto()
    MODEL_FALLBACK = auto()


# Looking a member up on its enum costs as much as a function call, so the per-event paths use these names.
PROGRESS = StreamEventType.TOOL_PROGRESS
FAILURE = StreamEventType.ERROR


@dataclass(slots=True)
class StreamEvent:
    """One thing that happened in a run. `timestamp` is `None` where the source has no times.

    `payloads.py` has the keys of `tool_call` and `metadata`. Read them through `call_of` and `metadata_of`.
    """

    type: StreamEventType
    timestamp: float | None = field(default_factory=perf_counter)
    content: str | None = None
    tool_call: Mapping[str, Any] | None = None
    metadata: Mapping[str, Any] | None = None
    error: str | None = None
    is_reasoning: bool = False
    agent_id: str | None = None
    session_id: str | None = None
    run_id: str | None = None


Sink = Callable[[StreamEvent], object]


def metadata_of(event: StreamEvent, keys: type[_Metadata]) -> _Metadata:
    """The event's own `metadata`, or an empty one. `keys` only tells mypy which kind it is."""
    metadata = event.metadata
    return metadata if isinstance(metadata, dict) else {}  # type: ignore[return-value]


def call_of(event: StreamEvent) -> ToolCallFields:
    """The event's own `tool_call`, or an empty one."""
    call = event.tool_call
    return call if isinstance(call, dict) else {}  # type: ignore[return-value]


def payload(value: object) -> dict[str, Any]:
    """JSON of another program as a dict, whatever its sender put there."""
    return value if isinstance(value, dict) else {}


class StreamEventEmitter:
    """Hands each event to every callback, in the emitting thread."""

    def __init__(self) -> None:
        self._callbacks: tuple[Sink, ...] = ()
        self._changing = threading.Lock()

    def add_callback(self, callback: Sink) -> None:
        with self._changing:
            self._callbacks += (callback,)

    def remove_callback(self, callback: Sink) -> None:
        with self._changing:
            if callback in self._callbacks:
                at = self._callbacks.index(callback)
                self._callbacks = self._callbacks[:at] + self._callbacks[at + 1 :]

    @property
    def has_callbacks(self) -> bool:
        return bool(self._callbacks)

    def emit(self, event: StreamEvent) -> None:
        """A callback that raises harms neither the others nor the caller."""
        for callback in self._callbacks:
            try:
                callback(event)
            except Exception:
                logger.debug("A stream callback failed", exc_info=True)


def notice(text: str) -> StreamEvent:
    """Something that toolwatch itself has to tell the person watching. It takes no place on the run's clock."""
    return StreamEvent(StreamEventType.NOTICE, None, text)


def cut_short() -> StreamEvent:
    """The end of a run that was not seen to end."""
    return StreamEvent(StreamEventType.RUN_END, None, metadata=RunEndMetadata(interrupted=True))
