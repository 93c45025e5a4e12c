"""`tool_call` and `@tracked`: reporting calls from a loop of your own."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from toolwatch.probe.calls.returned_work import end_with_result, is_unstarted_work
from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.hooking.argument_check import checking_arguments
from toolwatch.probe.hooking.wrappers import Observer, observed, plain_wrapper, signature_of, wrapper_for
from toolwatch.probe.link.viewer import viewer

_P = ParamSpec("_P")
_R = TypeVar("_R")

_CACHE_METHODS = ("cache_info", "cache_clear")


def tool_call(name: str, arguments: object = None) -> ToolCall:
    """Report the `with` block as a call: done if it ends, failed if it raises. Set `.result` to show a result."""
    return ToolCall(name, arguments)


def tracked(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Report each call of a function, with its arguments and result.

    A coroutine or a generator, sync or async, is a call for as long as it runs. So is a function that returns one of
    these, a task or a future.
    """
    declared: Any = function
    if isinstance(declared, classmethod | staticmethod):
        return cast(Callable[_P, _R], type(declared)(tracked(declared.__func__)))
    begin = _TrackedFunction(function).begin
    named_alike = functools.wraps(function, functools.WRAPPER_ASSIGNMENTS + _CACHE_METHODS)
    wrapper = named_alike(wrapper_for(function, begin))  # A generator or a coroutine takes its name from this.
    return cast(Callable[_P, _R], named_alike(checking_arguments(function, wrapper, plain_wrapper(function, begin))))


class _TrackedFunction:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._name = getattr(function, "__name__", type(function).__name__)
        self._signature: inspect.Signature | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """cloudpickle sends this along with a function of the main script, and a signature may not be picklable."""
        return _TrackedFunction, (self._function,)

    def begin(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Observer:
        if not viewer.watching:
            return Observer(args, kwargs)
        return _TrackedRun(ToolCall(self._name, self._named(args, kwargs)), args, kwargs)

    def _named(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        try:
            self._signature = self._signature or signature_of(self._function)
            named = self._signature.bind(*args, **kwargs).arguments
        except Exception:  # It has no signature, or is about to raise its own `TypeError`.
            return {"args": args, **kwargs}
        if next(iter(named), None) in ("self", "cls"):
            del named[next(iter(named))]
        return named


class _TrackedRun(Observer):
    def __init__(self, call: ToolCall, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._call = call
        super().__init__(args, kwargs)
        call.start()

    def __enter__(self) -> None:
        self._call.enter()

    def __exit__(self, *_: object) -> None:
        self._call.leave()

    def finish(self, result: Any = None, error: BaseException | None = None) -> Any:
        if error is not None:
            self._call.fail(error)
        elif is_unstarted_work(result):
            return observed(result, _ReturnedWork(self._call, (), {}))
        else:
            end_with_result(self._call, result)
        return result


class _ReturnedWork(_TrackedRun):
    """The rest of a call whose function has returned a coroutine or a generator."""

    _started = False

    def __enter__(self) -> None:
        self._started = True
        super().__enter__()

    def __del__(self) -> None:
        if not self._started:  # Closing or dropping it before its first step runs none of the wrapper's code.
            self._call.fail(GeneratorExit())
