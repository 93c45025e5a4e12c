"""Looking on as a framework's functions run, without any way to change what they return or raise."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Any, Self

from toolwatch.core.errors import describe
from toolwatch.core.events import logger, notice
from toolwatch.probe.calls import ToolCall
from toolwatch.probe.patches import Patches
from toolwatch.probe.viewer import viewer

Hook = Callable[["Seen"], object]


def cannot_see(what: str, error: Exception) -> None:
    cause = f"this version differs from the tested one ({describe(error)})"
    viewer.send(notice(f"Cannot see {what}: {cause}. Tools marked @tracked still show."))


class Hooks:
    """An adapter's hooks. One that breaks costs part of the view and one notice, never the program."""

    def __init__(self, patches: Patches, framework: str) -> None:
        self._patches = patches
        self._framework = framework
        self._told = False
        # A wrapper outlives watching where the program has put its own on top, and must then do nothing.
        self._watching = True
        patches.callback(setattr, self, "_watching", False)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            logger.debug("An adapter failed", exc_info=True)
            if not self._told:
                self._told = True
                cannot_see(f"all that {self._framework} does", error)

    def on(self, owner: object, name: str, *, before: Hook | None = None, after: Hook | None = None) -> None:
        """Run hooks around a function or coroutine function.

        If `before` returns a `ToolCall`, the function runs as that call and its outcome is the call's, unless
        `after` ends the call first.
        """

        def wrapper(original: Callable[..., Any]) -> Callable[..., Any]:
            signature = inspect.signature(original)

            def run(*args: Any, **kwargs: Any) -> Any:
                with Seen(self, signature, args, kwargs, before, after) as seen:
                    seen.result = original(*seen.args, **seen.kwargs)
                return seen.result

            async def run_async(*args: Any, **kwargs: Any) -> Any:
                with Seen(self, signature, args, kwargs, before, after) as seen:
                    seen.result = await original(*seen.args, **seen.kwargs)
                return seen.result

            return run_async if any(map(inspect.iscoroutinefunction, (original, inspect.unwrap(original)))) else run

        with self.guarded():
            self._patches.wrap(owner, name, wrapper)

    def run(self, hook: Hook | None, seen: "Seen") -> object:
        if hook and self._watching:
            with self.guarded():
                return hook(seen)
        return None


class Seen:
    """One run of a hooked function: `seen["name"]` is an argument; `result` or `error` is how it ended."""

    def __init__(
        self,
        hooks: Hooks,
        signature: inspect.Signature,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        before: Hook | None,
        after: Hook | None,
    ) -> None:
        self.args, self.kwargs = list(args), kwargs
        self.result: Any = None
        self.error: BaseException | None = None
        self._hooks, self._parameters = hooks, signature.parameters
        self._before, self._after = before, after
        self._call: ToolCall | None = None

    def __getitem__(self, name: str) -> Any:
        at = self._position(name)
        return self.kwargs.get(name, self._parameters[name].default) if at is None else self.args[at]

    def __setitem__(self, name: str, value: object) -> None:
        if (at := self._position(name)) is None:
            self.kwargs[name] = value
        else:
            self.args[at] = value

    def _position(self, name: str) -> int | None:
        positional = self._parameters[name].kind <= inspect.Parameter.POSITIONAL_OR_KEYWORD
        at = list(self._parameters).index(name)
        return at if positional and at < len(self.args) else None

    @property
    def call(self) -> ToolCall:
        """The call that `before` opened."""
        if self._call is None:
            raise LookupError("no call was opened")
        return self._call

    def __enter__(self) -> Self:
        if isinstance(opened := self._hooks.run(self._before, self), ToolCall):
            with self._hooks.guarded():
                self._call = opened.__enter__()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.error = error
        if self._call:
            self._call.result = self.result
        self._hooks.run(self._after, self)
        if self._call:
            with self._hooks.guarded():
                self._call.__exit__(kind, error, trace)
