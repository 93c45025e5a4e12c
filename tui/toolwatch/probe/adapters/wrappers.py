"""A wrapper for each kind of function, of that same kind, so that a library that inspects it sees no difference."""

import inspect
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from typing import Any

from toolwatch.probe.adapters.invocation import Invocation
from toolwatch.probe.replacements import hide_own_frame

_Function = Callable[..., Any]
_Begin = Callable[[tuple[Any, ...], dict[str, Any]], Invocation]


def wrapper_for(original: _Function, begin: _Begin) -> _Function:
    """Each run of the wrapper makes an `Invocation` with `begin(args, kwargs)`, and tells it what happens."""
    if inspect.isgeneratorfunction(original):
        return _generator(original, begin)
    if inspect.isasyncgenfunction(original):
        return _async_generator(original, begin)
    # A decorator may hide a coroutine function behind a plain one.
    if inspect.iscoroutinefunction(original) or inspect.iscoroutinefunction(inspect.unwrap(original)):
        return _coroutine(original, begin)
    return _plain(original, begin)


def _plain(original: _Function, begin: _Begin) -> _Function:
    def run(*args: Any, **kwargs: Any) -> Any:
        hooked = begin(args, kwargs)
        with hooked:
            try:
                result = original(*hooked.args, **hooked.kwargs)
            except BaseException as error:
                hide_own_frame(error)
                hooked.finish(error=error)
                raise
            return hooked.finish(result)

    return run


def _coroutine(original: _Function, begin: _Begin) -> _Function:
    async def run(*args: Any, **kwargs: Any) -> Any:
        hooked = begin(args, kwargs)
        with hooked:
            try:
                result = await original(*hooked.args, **hooked.kwargs)
            except BaseException as error:
                hide_own_frame(error)
                hooked.finish(error=error)
                raise
            return hooked.finish(result)

    return run


def _generator(original: _Function, begin: _Begin) -> _Function:
    def run(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        hooked = begin(args, kwargs)
        items, given, thrown = None, None, None
        while True:
            with hooked:
                try:
                    items = items or original(*hooked.args, **hooked.kwargs)
                    item = items.send(given) if thrown is None else items.throw(thrown)
                except StopIteration as end:
                    return hooked.finish(end.value)
                except BaseException as error:
                    hide_own_frame(error)
                    hooked.finish(error=error)
                    raise
                hooked.yielded(item)
            try:
                given, thrown = (yield item), None
            except BaseException as error:
                thrown = error

    return run


def _async_generator(original: _Function, begin: _Begin) -> _Function:
    async def run(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        hooked = begin(args, kwargs)
        items, given, thrown = None, None, None
        while True:
            with hooked:
                try:
                    if items is None:
                        items = original(*hooked.args, **hooked.kwargs)
                        item = await _first_step(items)
                    else:
                        item = await (items.asend(given) if thrown is None else items.athrow(thrown))
                except StopAsyncIteration:
                    hooked.finish()
                    return
                except BaseException as error:
                    hide_own_frame(error)
                    hooked.finish(error=error)
                    raise
                hooked.yielded(item)
            try:
                given, thrown = (yield item), None
            except BaseException as error:
                thrown = error

    return run


def _first_step(items: AsyncGenerator[Any, Any]) -> Awaitable[Any]:
    """Start a generator unknown to the event loop, which would close it and its wrapper both at once when it stops."""
    loop_hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        return items.asend(None)
    finally:
        sys.set_asyncgen_hooks(*loop_hooks)
