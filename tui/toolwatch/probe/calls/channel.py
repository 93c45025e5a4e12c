"""The progress channel: how a running tool reaches whoever started it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from time import perf_counter
from typing import Any, cast

from toolwatch.protocol.events import PROGRESS, Sink, StreamEvent, logger
from toolwatch.protocol.payloads import OutputMetadata

Report = Callable[[str | None, float | None, Mapping[str, Any] | None], bool]
"""Takes what `emit_tool_progress` was given. A call and a sink of the program's own each have one."""

active_report: ContextVar[Report | None] = ContextVar("toolwatch_report", default=None)
_get_report = active_report.get


def emit_tool_progress(
    output: str | None = None, *, progress: float | None = None, metadata: Mapping[str, Any] | None = None
) -> bool:
    """Report whole lines of output, a fraction from 0 to 1, or both. Returns whether a sink took them.

    Output that ends in a carriage return is replaced by the next.
    """
    report = _get_report()
    return False if report is None else report(output, progress, metadata)


def progress_event(output: str | None, progress: float | None, metadata: Mapping[str, Any] | None) -> StreamEvent:
    if progress is not None:
        metadata = {**(metadata or {}), "progress": progress}
    elif metadata is not None:
        metadata = dict(metadata)
    return StreamEvent(PROGRESS, perf_counter(), output, None, cast("OutputMetadata | None", metadata))


@contextmanager
def tool_progress_channel(sink: Sink | None) -> Iterator[None]:
    """Send this thread's or task's progress to `sink`. It nests, and `None` hides an outer sink."""
    token = active_report.set(None if sink is None else partial(_report_to, sink))
    try:
        yield
    finally:
        active_report.reset(token)


def _report_to(sink: Sink, output: str | None, progress: float | None, metadata: Mapping[str, Any] | None) -> bool:
    try:
        sink(progress_event(output, progress, metadata))
    except Exception:
        logger.debug("A progress sink failed", exc_info=True)
        return False
    return True
