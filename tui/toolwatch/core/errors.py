"""Errors, and their wording."""

import traceback

from toolwatch.core.values import as_text


class UsageError(ValueError):
    """Bad usage or unreadable input. Its message is one line naming the cause; the command exits with 2."""


def describe(error: BaseException | str) -> str:
    """An exception as `ValueError: its message`."""
    if isinstance(error, str):
        return error
    name = type(error).__name__
    if name == "CancelledError":
        return "cancelled"
    message = as_text(error)
    return f"{name}: {message}" if message else name


def format_traceback(error: BaseException) -> str:
    """The traceback as Python would print it, from the first frame that is not toolwatch's."""
    trace = error.__traceback__
    while trace and str(trace.tb_frame.f_globals.get("__name__")).partition(".")[0] in ("toolwatch", "runpy"):
        trace = trace.tb_next
    return "".join(traceback.format_exception(type(error), error, trace))
