"""The chain of awaits of an asyncio task, followed into the tasks that it waits for.

A suspended task is on no thread's stack. Its frames are found by going from each coroutine to what it awaits.
This runs in another thread than the event loop, so it only reads, and copies a collection before going through it.
"""

import gc
import sys
from types import AsyncGeneratorType, CoroutineType, FrameType, GeneratorType
from typing import Any

_MAX_TASKS_FOLLOWED = 20
_AWAITABLE_ATTRIBUTES: dict[type, tuple[str, str]] = {
    CoroutineType: ("cr_frame", "cr_await"),
    AsyncGeneratorType: ("ag_frame", "ag_await"),
    GeneratorType: ("gi_frame", "gi_yieldfrom"),
}
_OPAQUE_WRAPPERS = ("async_generator_asend", "async_generator_athrow", "coroutine_wrapper", "anext_awaitable")
_TASK_VARIABLES = {
    ("asyncio.tasks", "wait_for"): "fut",
    ("asyncio.tasks", "_wait"): "fs",
    ("asyncio.taskgroups", "TaskGroup.__aexit__"): "self",
    ("asyncio.taskgroups", "TaskGroup._aexit"): "self",
    ("anyio._backends._asyncio", "TaskGroup.__aexit__"): "self",
    ("asyncio.base_events", "BaseEventLoop.run_until_complete"): "future",
    ("asyncio.runners", "Runner.run"): "task",
}
"""Library functions that wait for tasks without awaiting them, and the variable that holds those tasks."""


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def outermost_first(frame: FrameType | None) -> list[FrameType]:
    """A thread's stack, given its innermost frame."""
    frames = []
    while frame is not None:
        frames.append(frame)
        frame = frame.f_back
    return frames[::-1]


def frames_of_task(task: Any, running: list[FrameType]) -> list[FrameType]:
    """The frames of `task` and of what it waits for. `running` is the stack of its event loop's thread.

    Where it waits for several tasks, one that is not done is followed.
    """
    frames: list[FrameType] = []
    followed: list[Any] = []
    while task is not None and not task.done() and task not in followed and len(followed) < _MAX_TASKS_FOLLOWED:
        followed.append(task)
        chain = frames_of_coroutine(task.get_coro(), running)
        if not chain:
            break
        frames += chain
        if chain[0] in running:
            break
        task = _pending_task(getattr(task, "_fut_waiter", None)) or _task_held_by(chain[-1])
    return frames


def frames_of_coroutine(coroutine: object, running: list[FrameType]) -> list[FrameType]:
    """The frames of one task. If it is blocking the loop, the thread knows more than the coroutines do."""
    chain = _await_chain(coroutine)
    return running[running.index(chain[0]) :] if chain and chain[0] in running else chain


def follow_idle_loop(running: list[FrameType]) -> list[FrameType]:
    """A thread's stack. If it ends in `asyncio.run` with nothing to do, it goes on with the task that is being run."""
    if running and module_of(running[-1]) in ("selectors", "asyncio.runners"):
        for depth in reversed(range(len(running))):
            if not module_of(running[depth]).startswith(("selectors", "asyncio.")):
                break
            if task := _task_held_by(running[depth]):
                return running[: depth + 1] + frames_of_task(task, running)
    return running


def _await_chain(awaitable: object) -> list[FrameType]:
    frames = []
    while awaitable is not None:
        if type(awaitable).__name__ in _OPAQUE_WRAPPERS:  # Only the garbage collector is told what these wrap.
            awaitable = next(iter(gc.get_referents(awaitable)), None)
            continue
        names = _AWAITABLE_ATTRIBUTES.get(type(awaitable))
        frame = getattr(awaitable, names[0]) if names else None
        if names is None or frame is None:
            break
        frames.append(frame)
        awaitable = getattr(awaitable, names[1])
    return frames


def _task_held_by(frame: FrameType) -> Any:
    variable = _TASK_VARIABLES.get((module_of(frame), frame.f_code.co_qualname))
    if variable is None:
        return None
    held = frame.f_locals.get(variable)
    return _pending_task(getattr(held, "_tasks", held))


def _pending_task(waited_for: Any) -> Any:
    """The first unfinished task in a task, a collection of tasks, or the future of `gather` or `shield`."""
    asyncio = sys.modules["asyncio"]
    if isinstance(waited_for, list | set):
        return next(filter(None, map(_pending_task, tuple(waited_for))), None)
    if not asyncio.isfuture(waited_for) or waited_for.done():
        return None
    if hasattr(waited_for, "get_coro"):
        return waited_for
    return _pending_task(getattr(waited_for, "_children", None) or _shielded_by(waited_for))


def _shielded_by(future: Any) -> list[Any]:
    """The future that `shield` returns knows the shielded one only through the closure of a callback."""
    return [
        cell.cell_contents
        for callback, _ in tuple(getattr(future, "_callbacks", None) or ())
        if getattr(callback, "__qualname__", "") == "shield.<locals>._outer_done_callback"
        for name, cell in zip(callback.__code__.co_freevars, callback.__closure__, strict=True)
        if name == "inner"
    ]
