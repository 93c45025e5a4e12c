"""The stack of a running call, taken from another thread. It holds code locations and never a variable."""

import inspect
import linecache
import os
import sys
from _thread import get_ident
from _weakref import ref
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any, NamedTuple

from toolwatch.probe.calls.awaits import (
    follow_idle_loop,
    frames_of_coroutine,
    frames_of_task,
    module_of,
    outermost_first,
)
from toolwatch.protocol.payloads import FrameFields

_MAX_FRAMES_OF_A_KIND = 50
_MAX_SOURCE_CHARS = 300
_LIBRARY_FOLDERS = ("site-packages", "dist-packages")
_WAITS_FOR_A_THREAD = ("threading", "queue", "concurrent.futures._base")
_AWAITS_NO_THREAD = ("asyncio.tasks", "asyncio.streams", "asyncio.subprocess", "asyncio.base_subprocess")


class CodePosition(NamedTuple):
    """Where some of a call's code runs. The references are weak, so that an abandoned task is still collected."""

    thread: int
    task: Callable[[], Any] | None = None
    greenlet: Callable[[], Any] | None = None
    trio_coroutine: Callable[[], Any] | None = None


def mark_position() -> CodePosition:
    """The running thread, with its task or greenlet if it has one."""
    asyncio, greenlets = sys.modules.get("asyncio"), sys.modules.get("greenlet")
    try:
        if asyncio and (loop := asyncio._get_running_loop()) and (task := asyncio.current_task(loop)):
            return CodePosition(get_ident(), task=ref(task))
        if (trio := sys.modules.get("trio._core._run")) and (task := getattr(trio.GLOBAL_RUN_CONTEXT, "task", None)):
            return CodePosition(get_ident(), trio_coroutine=ref(task.coro))
        if greenlets:
            return CodePosition(get_ident(), greenlet=ref(greenlets.getcurrent()))
    except AttributeError:  # The module is still being imported.
        pass
    return CodePosition(get_ident())


def stack_of(positions: Sequence[CodePosition]) -> list[FrameFields] | str:
    """A call's frames, outermost first, or the reason that there are none.

    `positions` are the places that work for the call now, in the order in which they were marked. While the stack
    so far ends in a wait that another thread could end, it continues with the next position's frames.
    """
    frames: list[FrameType] = []
    for position in tuple(positions):
        if frames and not _may_wait_for_a_worker(frames[-1]):
            break
        known = set(frames)
        frames += [frame for frame in _frames_at(position) if frame not in known]
    # Line numbers are read before any file is, since reading lets the program run on.
    places = [(frame, frame.f_lineno or 0) for frame in frames if _package_of(frame) != "toolwatch"]
    if not places:
        return "no thread or task is running this call's code"
    return [_describe(frame, line) for frame, line in _bounded(places)]


def _frames_at(position: CodePosition) -> list[FrameType]:
    running = outermost_first(sys._current_frames().get(position.thread))
    if position.task:
        return frames_of_task(position.task(), running)
    if position.trio_coroutine:
        return frames_of_coroutine(position.trio_coroutine(), running)
    if position.greenlet:
        greenlet = position.greenlet()
        if greenlet is None or greenlet.dead:
            return []
        if greenlet.gr_frame:  # It is suspended, so the thread's frames are another greenlet's.
            return outermost_first(greenlet.gr_frame)
    return follow_idle_loop(running)


def _may_wait_for_a_worker(innermost: FrameType) -> bool:
    """False where the call is busy with something of its own, and a thread that it started is not the cause."""
    is_async = innermost.f_code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
    if is_async and innermost.f_back is None:  # Suspended at an `await`.
        return module_of(innermost) not in _AWAITS_NO_THREAD
    return module_of(innermost) in _WAITS_FOR_A_THREAD


def _bounded(places: list[tuple[FrameType, int]]) -> list[tuple[FrameType, int]]:
    """The innermost of the user's frames and of the libraries', so that neither kind crowds the other out."""
    room = {True: _MAX_FRAMES_OF_A_KIND, False: _MAX_FRAMES_OF_A_KIND}
    kept = []
    for frame, line in reversed(places):
        user = is_users(frame)
        if room[user]:
            room[user] -= 1
            kept.append((frame, line))
    return kept[::-1]


def _describe(frame: FrameType, line: int) -> FrameFields:
    code = frame.f_code
    source = linecache.getline(code.co_filename, line).strip()[:_MAX_SOURCE_CHARS]
    return {
        "file": code.co_filename,
        "line": line,
        "function": code.co_name,
        "source": source,
        "user": is_users(frame),
    }


def _package_of(frame: FrameType) -> str:
    return module_of(frame).partition(".")[0]


def is_users(frame: FrameType) -> bool:
    """All but the standard library, installed packages and their launchers. The demo stands in for a user's code."""
    if _package_of(frame) == "demo_tools":
        return True
    file = frame.f_code.co_filename
    return not (
        file.startswith(("<frozen ", os.path.dirname(os.__file__) + os.sep))
        or os.path.dirname(file) == os.path.dirname(sys.executable or os.sep)
        or any(folder in _LIBRARY_FOLDERS for folder in file.split(os.sep))
    )
