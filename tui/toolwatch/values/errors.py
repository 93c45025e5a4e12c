"""Errors, and their wording."""

import sys
import traceback
from types import FrameType

from toolwatch.values.json_data import as_text

TRACEBACK_HEADER = "Traceback (most recent call last):\n"


def describe(error: BaseException | str) -> str:
    """An exception as `ValueError: its message`."""
    if isinstance(error, str):
        return error
    name = type(error).__name__
    if name == "CancelledError":
        return "cancelled"
    message = as_text(error)
    return f"{name}: {message}" if message else name


def is_own_frame(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("toolwatch.")


def format_traceback(error: BaseException) -> str:
    """The traceback as Python would print it, from the first frame that is not toolwatch's."""
    trace = error.__traceback__
    while trace and is_own_frame(trace.tb_frame):
        trace = trace.tb_next
    try:
        return "".join(traceback.format_exception(type(error), error, trace))
    except Exception:  # `traceback` trips over an error's own `__getattr__`, or an odd `sys.tracebacklimit`.
        return f"{TRACEBACK_HEADER}{''.join(traceback.format_tb(trace, sys.maxsize))}{describe(error)}\n"
