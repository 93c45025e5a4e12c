"""A function may return work that is not done yet: a generator, a coroutine, a task or a future."""

import functools
import inspect
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import TYPE_CHECKING, Any

from toolwatch.values.objects import inherits_from

if TYPE_CHECKING:
    from toolwatch.probe.calls.tool_call import ToolCall

_FUTURES = ("_asyncio.Future", "asyncio.Future", "concurrent.Future")


def is_unstarted_work(result: Any) -> bool:
    """A generator that has started is somebody else's, and one from `types.coroutine` has to stay awaitable."""
    if type(result) is GeneratorType:
        return inspect.getgeneratorstate(result) == inspect.GEN_CREATED and not inspect.isawaitable(result)
    if type(result) is CoroutineType:
        return inspect.getcoroutinestate(result) == inspect.CORO_CREATED
    return type(result) is AsyncGeneratorType


def end_with_result(call: "ToolCall", result: Any) -> None:
    """A call that has returned a task or a future lasts until that is done."""
    if not inherits_from(type(result), _FUTURES):
        call.succeed(result)
    elif result.done():
        _finish_with_future(call, result)
    else:
        result.add_done_callback(functools.partial(_finish_with_future, call))


def _finish_with_future(call: "ToolCall", future: Any) -> None:
    if future.cancelled():
        call.fail("cancelled")
    elif future._exception is not None:  # `exception()` would silence asyncio's "never retrieved" warning.
        call.fail(future._exception)
    else:
        call.succeed(future.result())
