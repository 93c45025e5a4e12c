"""A wrapper for each kind of function, of that same kind, so that a library that inspects it sees no difference.

`@tracked` and the adapters' hooks both use these. cloudpickle copies a wrapper together with the globals that it names,
so a wrapper must name none that holds state.
"""

import inspect
import sys
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from typing import Any

from toolwatch.probe.hooking.own_frames import hide_own_frame


class Observer:
    """Is told what happens in one run of a wrapped function. This base class does nothing about it."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.args, self.kwargs = args, kwargs

    def __enter__(self) -> None:
        """The function's own code runs in the block. A generator's runs in one block for each step."""

    def __exit__(self, *_: object) -> None:
        pass

    def yielded(self, item: Any) -> None:
        pass

    def finish(self, result: Any = None, error: BaseException | None = None) -> Any:
        """The function has ended. Returns what its caller is to get."""
        return result


_Function = Callable[..., Any]
_Begin = Callable[[tuple[Any, ...], dict[str, Any]], Observer]


def wrapper_for(original: _Function, begin: _Begin) -> _Function:
    """Each run of the wrapper makes an `Observer` with `begin(args, kwargs)`."""
    if inspect.isgeneratorfunction(original):
        return _generator_wrapper(original, begin)
    if inspect.isasyncgenfunction(original):
        return _async_generator_wrapper(original, begin)
    if inspect.iscoroutinefunction(original):
        return coroutine_wrapper(original, begin)
    return plain_wrapper(original, begin)


def observed(work: Any, observer: Observer) -> Any:
    """A stand-in for a coroutine or a generator, sync or async, that has not started."""
    wrap = coroutine_wrapper
    if not inspect.iscoroutine(work):
        wrap = _generator_wrapper if inspect.isgenerator(work) else _async_generator_wrapper
    stand_in = wrap(lambda *_, **__: work, lambda *_: observer)()
    stand_in.__name__, stand_in.__qualname__ = work.__name__, work.__qualname__
    return stand_in


def signature_of(function: _Function) -> inspect.Signature:
    """From Python 3.14, an undefined name in an annotation is an error here, unless we ask for forward references."""
    options: dict[str, Any] = {"annotation_format": 3} if sys.version_info >= (3, 14) else {}
    return inspect.signature(function, **options)


def plain_wrapper(original: _Function, begin: _Begin) -> _Function:
    def run(*args: Any, **kwargs: Any) -> Any:
        observer = begin(args, kwargs)
        with observer:
            try:
                result = original(*observer.args, **observer.kwargs)
            except BaseException as error:
                hide_own_frame(error)
                observer.finish(error=error)
                raise
            return observer.finish(result)

    return run


def coroutine_wrapper(original: _Function, begin: _Begin) -> _Function:
    async def run(*args: Any, **kwargs: Any) -> Any:
        observer = begin(args, kwargs)
        with observer:
            try:
                result = await original(*observer.args, **observer.kwargs)
            except BaseException as error:
                hide_own_frame(error)
                observer.finish(error=error)
                raise
            return observer.finish(result)

    return run


def _generator_wrapper(original: _Function, begin: _Begin) -> _Function:
    def run(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        observer = begin(args, kwargs)
        items, given, thrown = None, None, None
        while True:
            with observer:
                try:
                    items = items or original(*observer.args, **observer.kwargs)
                    item = items.send(given) if thrown is None else items.throw(thrown)
                except StopIteration as end:
                    return observer.finish(end.value, _generator_end(None, thrown))
                except BaseException as error:
                    hide_own_frame(error)
                    observer.finish(error=_generator_end(error, thrown))
                    raise
                observer.yielded(item)
            try:
                given, thrown = (yield item), None
            except BaseException as error:
                hide_own_frame(error)
                thrown = error

    return run


def _async_generator_wrapper(original: _Function, begin: _Begin) -> _Function:
    async def run(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        observer = begin(args, kwargs)
        items, given, thrown = None, None, None
        while True:
            with observer:
                try:
                    if items is None:
                        items = original(*observer.args, **observer.kwargs)
                        item = await _first_step(items)
                    else:
                        item = await (items.asend(given) if thrown is None else items.athrow(thrown))
                except StopAsyncIteration:
                    observer.finish(error=_generator_end(None, thrown))
                    return
                except BaseException as error:
                    hide_own_frame(error)
                    observer.finish(error=_generator_end(error, thrown))
                    raise
                observer.yielded(item)
            try:
                given, thrown = (yield item), None
            except BaseException as error:
                hide_own_frame(error)
                thrown = error

    return run


def _generator_end(error: BaseException | None, thrown: BaseException | None) -> BaseException | None:
    """`GeneratorExit` if its reader left it: it may then return quietly, and a loop that stops may cancel it."""
    was_left = thrown is not None and not isinstance(thrown, Exception)
    return GeneratorExit() if was_left and (error is None or error is thrown) else error


def _first_step(items: AsyncGenerator[Any, Any]) -> Awaitable[Any]:
    """Start a generator unknown to the event loop, which would close it and its wrapper both at once when it stops."""
    loop_hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda _: None)
    try:
        return items.asend(None)
    finally:
        sys.set_asyncgen_hooks(*loop_hooks)
