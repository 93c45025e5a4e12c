"""`tool_call` and `@tracked`: reporting calls from a loop of your own."""

import functools
import inspect
import sys
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, ParamSpec, TypeVar, cast

from toolwatch.probe.calls import ToolCall
from toolwatch.probe.generators import is_closed_by_an_exception
from toolwatch.probe.viewer import viewer

_P = ParamSpec("_P")
_R = TypeVar("_R")


def tool_call(name: str, arguments: object = None) -> ToolCall:
    """Report the `with` block as a call: done if it ends, failed if it raises. Set `.result` to show a result."""
    return ToolCall(name, arguments)


def tracked(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Report each call of a function, with its arguments and result.

    A coroutine or a generator, sync or async, is a call for as long as it runs, and so is a function that returns a
    task or a future.
    """
    tool: Any = function
    name = getattr(function, "__name__", type(function).__name__)
    signature = functools.cache(lambda: inspect.signature(function))

    def call_with(args: tuple[Any, ...], kwargs: dict[str, Any]) -> ToolCall:
        try:
            named = dict(signature().bind(*args, **kwargs).arguments)
        except (TypeError, ValueError):
            named = {"args": args, **kwargs}
        named.pop("self", None)
        return ToolCall(name, named)

    def run(*args: Any, **kwargs: Any) -> Any:
        if not viewer.watching:
            return tool(*args, **kwargs)
        call = call_with(args, kwargs)
        with _step_of(call):
            result = tool(*args, **kwargs)
        if inspect.iscoroutine(result):
            return _awaited(call, result)
        _finish(call, result)
        return result

    async def run_async(*args: Any, **kwargs: Any) -> Any:
        if not viewer.watching:
            return await tool(*args, **kwargs)
        call = call_with(args, kwargs)
        with _step_of(call):
            result = await tool(*args, **kwargs)
        _finish(call, result)
        return result

    def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        call, items = call_with(args, kwargs), tool(*args, **kwargs)
        resume, given = items.send, None
        while True:
            try:
                with _step_of(call, StopIteration, GeneratorExit):
                    item = resume(given)
            except StopIteration as end:
                return end.value
            asked_at = _place_of(sys._getframe().f_back)
            try:
                resume, given = items.send, (yield item)
            except BaseException as error:
                closed = isinstance(error, GeneratorExit) and viewer.watching
                if closed and is_closed_by_an_exception(sys._getframe().f_back, asked_at):
                    call.interrupt()
                resume, given = items.throw, error

    async def generate_async(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        call, items = call_with(args, kwargs), tool(*args, **kwargs)
        resume, given = items.asend, None
        while True:
            try:
                with _step_of(call, StopAsyncIteration, GeneratorExit):
                    item = await resume(given)
            except StopAsyncIteration:
                return
            try:
                resume, given = items.asend, (yield item)
            except BaseException as error:
                resume, given = items.athrow, error

    kinds: dict[Callable[[Any], bool], Callable[..., Any]] = {
        inspect.iscoroutinefunction: run_async,
        inspect.isgeneratorfunction: generate,
        inspect.isasyncgenfunction: generate_async,
    }
    wrapper = next((wrapper for is_kind, wrapper in kinds.items() if is_kind(function)), run)
    return cast(Callable[_P, _R], functools.wraps(function)(wrapper))


@contextmanager
def _step_of(call: ToolCall, *good_ends: type[BaseException]) -> Iterator[None]:
    """Run the block as part of `call`, which ends only if the block raises. Between steps it is not current."""
    call.start()
    call.enter()
    try:
        yield
    except good_ends as end:
        call.succeed(getattr(end, "value", None), closed_early=isinstance(end, GeneratorExit))
        raise
    except BaseException as error:
        call.fail(error)
        raise
    finally:
        call.leave()


async def _awaited(call: ToolCall, coroutine: Coroutine[Any, Any, _R]) -> _R:
    with _step_of(call):
        result = await coroutine
    _finish(call, result)
    return result


def _finish(call: ToolCall, result: Any) -> None:
    """End the call with its result, or when the task or future that it has returned is done."""
    futures = sys.modules.get("concurrent.futures._base")
    if not (hasattr(type(result), "_asyncio_future_blocking") or (futures and isinstance(result, futures.Future))):
        call.succeed(result)
    elif result.done():
        _finish_with_future(call, result)
    else:
        result.add_done_callback(functools.partial(_finish_with_future, call))


def _finish_with_future(call: ToolCall, future: Any) -> None:
    if future.cancelled():
        call.fail("cancelled")
    elif future._exception is not None:  # `exception()` would silence asyncio's "never retrieved" warning.
        call.fail(future._exception)
    else:
        call.succeed(future.result())


def _place_of(frame: FrameType | None) -> tuple[int, int]:
    return id(frame), frame.f_lasti if frame else 0
