"""`tool_call` and `@tracked`: reporting calls from a loop of your own."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from toolwatch.core.calls import ToolCall
from toolwatch.core.events import viewers

_P = ParamSpec("_P")
_R = TypeVar("_R")


def tool_call(name: str, arguments: object = None) -> ToolCall:
    """Report the `with` block as a call: done if it ends, failed if it raises. Set `.result` to show a result."""
    return ToolCall(name, arguments)


def tracked(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Report each call of a function or coroutine function, with its arguments and result."""
    name = getattr(function, "__name__", type(function).__name__)
    signature = functools.cache(lambda: inspect.signature(function))

    def call_with(args: tuple[Any, ...], kwargs: dict[str, Any]) -> ToolCall:
        try:
            named = dict(signature().bind(*args, **kwargs).arguments)
        except (TypeError, ValueError):
            named = {"args": args, **kwargs}
        named.pop("self", None)
        return ToolCall(name, named)

    @functools.wraps(function)
    def run(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        if not viewers.has_callbacks:
            return function(*args, **kwargs)
        with call_with(args, kwargs) as call:
            call.result = result = function(*args, **kwargs)
        return result

    @functools.wraps(function)
    async def run_async(*args: _P.args, **kwargs: _P.kwargs) -> Any:
        if not viewers.has_callbacks:
            return await cast(Any, function(*args, **kwargs))
        with call_with(args, kwargs) as call:
            call.result = await cast(Any, function(*args, **kwargs))
        return call.result

    return cast(Callable[_P, _R], run_async) if inspect.iscoroutinefunction(function) else run
