"""Replacing attributes of other people's objects. It is kept apart from `Patches`, which imports much more."""

from __future__ import annotations

import os

from toolwatch.probe.boot.isolation import original

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import TracebackType
    from typing import Any

_ABSENT = object()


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


def replace(owner: object, name: str, value: Any) -> Callable[[], None]:
    """Set an attribute. Returns the function that undoes this, unless somebody has replaced it again since."""
    owner = original(owner)
    before = vars(owner).get(name, _ABSENT)
    setattr(owner, name, value)

    def undo() -> None:
        if vars(owner).get(name) is not value:
            return
        if before is _ABSENT:
            delattr(owner, name)
        else:
            setattr(owner, name, before)

    return undo


def replace_in_os(name: str, wrapper: Callable[[Any], Any]) -> Callable[[], None]:
    """Wrap a function of `os`. It keeps its name there, so that it can still be pickled for a process pool."""
    wrapped = wrapper(getattr(original(os), name))
    wrapped.__module__, wrapped.__name__, wrapped.__qualname__ = "os", name, name
    return replace(os, name, wrapped)
