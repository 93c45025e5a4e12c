"""The traceback of a failed call. An error that passes through many nested calls is formatted only once."""

import traceback
from types import TracebackType
from typing import NamedTuple

from toolwatch.values.errors import TRACEBACK_HEADER, format_traceback, is_own_frame
from toolwatch.values.json_data import RESULT_CHARS
from toolwatch.values.text import keep_ends

_INHERITED_CHARS = 4_000


class Failure(NamedTuple):
    """It does not hold the exception, which would keep the program's frames and their variables alive."""

    description: str
    traceback: str
    outermost: tuple[int, object, int]


def failure_of(error: BaseException, trace: TracebackType, description: str, of_child: Failure | None) -> Failure:
    while trace.tb_next and is_own_frame(trace.tb_frame):
        trace = trace.tb_next
    try:
        text = _continued(trace, of_child) if of_child and of_child.description == description else None
        text = text or keep_ends(format_traceback(error), RESULT_CHARS)
    except Exception:  # It must never take the place of the program's own error.
        text = f"{TRACEBACK_HEADER}{description}\n"
    return Failure(description, text, _identity(trace))


def _continued(outermost: TracebackType, of_child: Failure) -> str | None:
    """The child's traceback below the frames that the error has left since, if it is the same error."""
    frames = []
    trace: TracebackType | None = outermost
    while trace and _identity(trace) != of_child.outermost:
        if not is_own_frame(trace.tb_frame):
            frames.append((trace.tb_frame, trace.tb_lineno))
        trace = trace.tb_next
    causes, header, inner = of_child.traceback.rpartition(TRACEBACK_HEADER)
    if trace is None or not header:
        return None
    outer = "".join(traceback.StackSummary.extract(iter(frames), limit=len(frames)).format())
    return keep_ends(causes, _INHERITED_CHARS) + header + outer + keep_ends(inner, _INHERITED_CHARS)


def _identity(trace: TracebackType) -> tuple[int, object, int]:
    return id(trace), trace.tb_frame.f_code, trace.tb_lasti
