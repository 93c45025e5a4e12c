"""One run of a hooked function, as its hooks see it."""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.hooking.wrappers import Observer, signature_of

Hook = Callable[["Invocation"], object]
_T = TypeVar("_T")

innermost: ContextVar["Invocation | None"] = ContextVar("toolwatch_invocation", default=None)
"""The innermost run, in this thread or task, whose `before` hook opened a call."""


class HookRunner(Protocol):
    """What runs hooks and contains their failures: `Hooks`."""

    attached: bool

    def run(self, hook: Callable[..., object], *args: Any) -> Any: ...
    def detach(self, error: Exception) -> None: ...


class HookedFunction:
    """A function's hooks, and where its arguments are. This is worked out once, so that each run is cheap."""

    def __init__(
        self,
        function: Callable[..., Any],
        hooks: HookRunner,
        before: Hook | None,
        each: Hook | None,
        after: Hook | None,
    ) -> None:
        self.hooks, self.before, self.each, self.after = hooks, before, each, after
        parameters = signature_of(function).parameters.values()
        self.positions = {it.name: at for at, it in enumerate(parameters) if it.kind <= it.POSITIONAL_OR_KEYWORD}
        self.defaults = {it.name: it.default for it in parameters if it.default is not it.empty}


class Invocation(Observer):
    """`hooked["name"]` reads or replaces an argument. `result` or `error` is how the function ended.

    For a generator, `item` is the latest item that it yielded. `state` is for a hook to leave something for the next.
    """

    result: Any = None
    error: BaseException | None = None
    item: Any = None
    state: Any = None
    failure: BaseException | str | None = None
    """If set, the call fails with this although the function returns. Unlike `call.fail`, a retry can take it back."""
    _call: ToolCall | None = None
    _kept_open = False

    def __init__(self, function: HookedFunction, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.args, self.kwargs, self._function = args, kwargs, function
        self._variables: list[tuple[ContextVar[Any], Any]] = []
        if function.before:
            function.hooks.run(self._begin, function.before)

    def __getitem__(self, name: str) -> Any:
        at = self._function.positions.get(name, sys.maxsize)
        if at < len(self.args):
            return self.args[at]
        return self.kwargs[name] if name in self.kwargs else self._function.defaults[name]

    def __setitem__(self, name: str, value: object) -> None:
        at = self._function.positions.get(name, sys.maxsize)
        if at < len(self.args):
            self.args = (*self.args[:at], value, *self.args[at + 1 :])
        elif name in self.kwargs or name in self._function.defaults:
            self.kwargs[name] = value
        else:
            raise KeyError(name)

    def get(self, name: str) -> Any:
        """An argument that only some versions have, or `None`."""
        try:
            return self[name]
        except KeyError:
            return None

    def set_variable(self, variable: ContextVar[_T], value: _T) -> None:
        """From a `before` hook: give a context variable, which must have a default, this value inside the function."""
        self._variables.append((variable, value))

    @property
    def call(self) -> ToolCall:
        """The call that `before` returned. Where it may return none, ask `has_call` first."""
        if self._call is None:
            raise LookupError("no call was opened")
        return self._call

    @property
    def has_call(self) -> bool:
        return self._call is not None

    def keep_open(self) -> ToolCall:
        """From an `after` hook: the call goes on past the function's return, and the adapter will end it."""
        self._kept_open = True
        return self.call

    # The rest is for the wrappers.

    def _begin(self, before: Hook) -> None:
        if isinstance(call := before(self), ToolCall):
            call.start()
            self._call = call
            self.set_variable(innermost, self)

    def __enter__(self) -> None:
        if self._variables:
            self._swap_variables()
        if self._call:
            self._call.enter()

    def __exit__(self, *_: object) -> None:
        if self._call:
            self._call.leave()
        if self._variables:
            self._swap_variables()

    def _swap_variables(self) -> None:
        # Set, not reset: a generator may be closed in another context than the one that it ran in.
        for at, (variable, value) in enumerate(self._variables):
            self._variables[at] = variable, variable.get()
            variable.set(value)

    def yielded(self, item: Any) -> None:
        self.item = item
        if self._function.each:
            self._function.hooks.run(self._function.each, self)

    def finish(self, result: Any = None, error: BaseException | None = None) -> Any:
        """Run the `after` hook and end the call. Returns the result, which the hook may have wrapped."""
        hooks, call = self._function.hooks, self._call
        self.result, self.error = result, error
        if call and result is not None:
            call.result = result
        if self._function.after:
            hooks.run(self._function.after, self)
        if call and not self._kept_open:
            try:
                self._end(call)
            except Exception as failure:
                hooks.detach(failure)
        return self.result

    def _end(self, call: ToolCall) -> None:
        if self.error is not None:
            call.fail(self.error)
        elif self.failure is not None:
            call.fail(self.failure)
        elif self._function.hooks.attached:
            call.succeed(call.result)
        else:
            call.interrupt("outcome unknown: toolwatch stopped watching this framework")
