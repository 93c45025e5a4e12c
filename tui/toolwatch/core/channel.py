"""The progress channel: how a running tool reaches whoever started it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import perf_counter
from typing import Any

from toolwatch.core.events import PROGRESS, Sink, StreamEvent, logger

active_sink: ContextVar[Sink | None] = ContextVar("toolwatch_sink", default=None)
_get_sink = active_sink.get


def emit_tool_progress(
    output: str | None = None, *, progress: float | None = None, metadata: dict[str, Any] | None = None
) -> bool:
    """Report whole lines of output, a fraction from 0 to 1, or both. Returns whether a sink took them.

    Output that ends in a carriage return is replaced by the next.
    """
    sink = _get_sink()
    if sink is None:
        return False
    try:
        if metadata is not None:
            metadata = dict(metadata) if progress is None else {**metadata, "progress": progress}
        elif progress is not None:
            metadata = {"progress": progress}
        sink(StreamEvent(PROGRESS, perf_counter(), output, None, metadata))
    except Exception:
        logger.debug("A progress sink failed", exc_info=True)
        return False
    return True


@contextmanager
def tool_progress_channel(sink: Sink | None) -> Iterator[None]:
    """Send this thread's or task's progress to `sink`. It nests, and `None` hides an outer sink."""
    token = active_sink.set(sink)
    try:
        yield
    finally:
        active_sink.reset(token)
