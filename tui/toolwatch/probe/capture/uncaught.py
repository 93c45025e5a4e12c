"""An exception that ends the program or one of its threads."""

from __future__ import annotations

import _thread
import io
import sys

from toolwatch.probe.hooking.attributes import replace
from toolwatch.probe.hooking.own_frames import hide_all_own_frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import Any

_print_exception = sys.__excepthook__


def print_without_own_frames() -> None:
    """Python's own hooks are replaced under both of their names, as libraries compare them to find a custom one."""
    print_thread_exception = _thread._excepthook

    def excepthook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if isinstance(error, BaseException) and trace is error.__traceback__:
            trace = hide_all_own_frames(error)
        _print_exception(kind, error, trace)

    def thread_excepthook(arguments: Any) -> None:
        if isinstance(error := getattr(arguments, "exc_value", None), BaseException):
            arguments = type(arguments)((arguments.exc_type, error, hide_all_own_frames(error), arguments.thread))
        print_thread_exception(arguments)

    hooks = [(sys, _print_exception, excepthook)]
    if threading := sys.modules.get("threading"):
        hooks.append((threading, print_thread_exception, thread_excepthook))  # type: ignore[arg-type]
    replace(_thread, "_excepthook", thread_excepthook)  # Where `threading` takes it from.
    for module, standard, hook in hooks:
        for name in ("excepthook", "__excepthook__"):
            if getattr(module, name) is standard:
                setattr(module, name, hook)


def crash() -> tuple[str, str] | None:
    """The description and traceback of the exception that has ended the program, if one has."""
    error = getattr(sys, "last_value", None)
    if not isinstance(error, BaseException) or isinstance(error, KeyboardInterrupt):
        return None
    # pytest and others also set `last_value`. Only an uncaught exception has passed the outermost frame.
    if not error.__traceback__ or error.__traceback__.tb_frame.f_back is not None:
        return None
    # The interpreter's own printing needs no import, but it writes only to `sys.stderr`.
    stderr, sys.stderr = sys.stderr, (printed := io.StringIO())
    try:
        _print_exception(type(error), error, hide_all_own_frames(error))
    finally:
        sys.stderr = stderr
    try:
        message = str(error)
    except Exception:
        message = ""
    return type(error).__name__ + (f": {message}" if message else ""), printed.getvalue()
