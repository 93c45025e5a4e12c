"""Taking the probe's frames out of the program's tracebacks."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType


def hide_own_frame(error: BaseException) -> None:
    """Call before a bare `raise`, and the traceback reads as it would without the wrapper."""
    if error.__traceback__:
        BaseException.with_traceback(error, error.__traceback__.tb_next)  # A frozen exception refuses assignment.


def hide_all_own_frames(error: BaseException) -> TracebackType | None:
    """Take our frames out of the traceback of an error, and of its causes and members. Returns what is left."""
    waiting: list[BaseException | None] = [error]
    seen = set()
    while waiting:
        if (current := waiting.pop()) is None or id(current) in seen:
            continue
        seen.add(id(current))
        waiting += current.__cause__, current.__context__
        if isinstance(current, BaseExceptionGroup):
            waiting += current.exceptions
        trace = _past_own_frames(current.__traceback__)
        BaseException.with_traceback(current, trace)
        while trace:
            if (following := _past_own_frames(trace.tb_next)) is not trace.tb_next:
                trace.tb_next = following
            trace = following
    return error.__traceback__


def _past_own_frames(trace: TracebackType | None) -> TracebackType | None:
    while trace and str(trace.tb_frame.f_globals.get("__name__")).startswith("toolwatch.probe."):
        trace = trace.tb_next
    return trace
