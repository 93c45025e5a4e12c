"""Keeping work that a tool hands to a thread or a thread pool with its call.

Only toolwatch's own context variables cross over. The program's hold what they would hold unwatched.
"""

import functools
import sys
import threading
from collections.abc import Callable
from typing import Any

from toolwatch.probe.calls.across_processes import POOL_METHODS
from toolwatch.probe.calls.groups import current_agent, current_group
from toolwatch.probe.calls.tool_call import current_call
from toolwatch.probe.hooking.imports import after_import
from toolwatch.probe.hooking.own_frames import hide_own_frame
from toolwatch.probe.hooking.patches import Patches


def attach(patches: Patches) -> None:
    def starting(real: Callable[..., Any]) -> Callable[..., Any]:
        def start(thread: threading.Thread) -> Any:
            if current_call() and "run" not in vars(thread):
                _run_in_current_call(thread)
            return real(thread)

        return start

    def submitting(real: Callable[..., Any]) -> Callable[..., Any]:
        def submit(pool: object, /, *args: Any, **kwargs: Any) -> Any:
            if _runs_in_other_interpreters(pool):
                return real(pool, *args, **kwargs)
            if args:
                args = (_in_current_call(args[0]), *args[1:])
            elif "func" in kwargs:
                kwargs["func"] = _in_current_call(kwargs["func"])
            return real(pool, *args, **kwargs)

        return submit

    def follow_executors() -> None:
        patches.wrap(sys.modules["concurrent.futures.thread"].ThreadPoolExecutor, "submit", submitting)

    def follow_pools() -> None:
        for method in POOL_METHODS:
            patches.wrap(sys.modules["multiprocessing.pool"].ThreadPool, method, submitting)

    patches.wrap(threading.Thread, "start", starting)
    hooks = {"concurrent.futures.thread": follow_executors, "multiprocessing.pool": follow_pools}
    patches.enter_context(after_import(hooks))


def _runs_in_other_interpreters(pool: object) -> bool:
    """Such a pool is a kind of thread pool, but its work is pickled, and a call cannot be."""
    return any(kind.__module__ == "concurrent.futures.interpreter" for kind in type(pool).__mro__)


def _run_in_current_call(thread: threading.Thread) -> None:
    """A pool's own thread is left out: each piece of work brings its call."""
    if getattr(getattr(thread, "_target", None), "__module__", None) not in (
        "concurrent.futures.thread",
        "multiprocessing.pool",
    ):
        vars(thread)["run"] = _in_current_call(thread.run, afterwards=lambda: vars(thread).pop("run", None))


def _in_current_call(
    function: Callable[..., Any], afterwards: Callable[[], object] | None = None
) -> Callable[..., Any]:
    call, group, agent = current_call(), current_group.get(), current_agent.get()
    if call is None:
        return function

    @functools.wraps(function, updated=())
    def run(*args: Any, **kwargs: Any) -> Any:
        group_token, agent_token = current_group.set(group), current_agent.set(agent)
        leave = call.join_from_another_thread()
        try:
            return function(*args, **kwargs)
        except BaseException as error:
            hide_own_frame(error)
            raise
        finally:
            leave()
            current_agent.reset(agent_token)
            current_group.reset(group_token)
            if afterwards:
                afterwards()

    return run
