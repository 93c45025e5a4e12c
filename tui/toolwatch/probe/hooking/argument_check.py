"""Making the wrapper of a generator or a coroutine refuse wrong arguments when it is called, as the original does.

A wrapper that is itself a generator or a coroutine runs no code until its first step, which is too late. So a plain
function stands in front of it. That function gets the original's code flag, which is how `inspect` tells the kinds of
function apart. Since 3.11, CPython makes a generator by an instruction and not by that flag, so it still runs at once.
"""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from types import CoroutineType, FunctionType, MethodType, coroutine
from typing import Any

from toolwatch.probe.hooking.own_frames import hide_own_frame

_Function = Callable[..., Any]
_KIND_FLAGS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def checking_arguments(original: _Function, wrapper: _Function, when_wrong: _Function) -> _Function:
    """A function that calls `wrapper`, or `when_wrong` if `original` does not accept the arguments."""
    kind_flag = _kind_flag(original)
    if not kind_flag or sys.implementation.name != "cpython":
        return wrapper

    def check_and_call(*args: Any, **kwargs: Any) -> Any:
        if sys._getframe().f_code.co_flags & inspect.CO_ITERABLE_COROUTINE:  # `@types.coroutine` has marked it.
            coroutine(wrapper)
        try:
            return (wrapper if _accepts(original, args, kwargs) else when_wrong)(*args, **kwargs)
        except BaseException as error:
            hide_own_frame(error)
            raise

    code = check_and_call.__code__
    return FunctionType(code.replace(co_flags=code.co_flags | kind_flag), globals(), closure=check_and_call.__closure__)


def _kind_flag(function: object) -> int:
    """0 unless calling the function only makes a generator or a coroutine. A mock, for example, counts its calls."""
    if type(function) is partial:
        return _kind_flag(function.func)
    if type(function) is MethodType:
        return _kind_flag(function.__func__)
    return function.__code__.co_flags & _KIND_FLAGS if type(function) is FunctionType else 0


def _accepts(original: _Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    try:
        work = original(*args, **kwargs)
    except TypeError:
        return False
    if type(work) is CoroutineType:
        work.close()  # Or Python warns that it was never awaited.
    return True
