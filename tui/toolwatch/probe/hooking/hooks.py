"""Running an adapter's hooks around a library's functions. A hook that breaks never harms the program."""

import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from toolwatch.probe.hooking.half_imported import is_half_imported, when_fully_imported
from toolwatch.probe.hooking.imports import after_import
from toolwatch.probe.hooking.invocation import Hook, HookedFunction, Invocation
from toolwatch.probe.hooking.library import Library
from toolwatch.probe.hooking.patches import Patches
from toolwatch.probe.hooking.wrappers import coroutine_wrapper, wrapper_for
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol.events import logger, notice
from toolwatch.values.errors import describe


class Hooks(Patches):
    """Hooks that stand or fall together: if one cannot be attached, or raises, all of them are detached.

    An adapter is given its required hooks, whose loss is told in one notice. A hook that detects failure belongs
    with these, since a row without it would claim success. Details go in an `optional` block.
    """

    def __init__(self, library: Library | None = None) -> None:
        super().__init__()
        self._library = library
        self._detaching = threading.Lock()
        # A wrapper stays in place where the program has put its own on top, and must then do nothing.
        self.attached = True
        self.callback(setattr, self, "attached", False)

    def on(
        self,
        owner: object,
        name: str,
        *,
        before: Hook | None = None,
        each: Hook | None = None,
        after: Hook | None = None,
    ) -> None:
        """Run hooks around a function or any kind of method: plain, async, a generator or an async generator.

        If `before` returns a `ToolCall`, the function runs as that call. Its outcome is the call's, unless a hook ends
        the call first. For a generator, `each` runs for every item, and `after` when the generator ends.
        """

        def wrap(original: Callable[..., Any]) -> Callable[..., Any]:
            begin = partial(Invocation, HookedFunction(original, self, before, each, after))
            # A library's decorator may hide a coroutine function behind a plain one.
            is_async = inspect.iscoroutinefunction(inspect.unwrap(original))
            return coroutine_wrapper(original, begin) if is_async else wrapper_for(original, begin)

        self.wrap(owner, name, wrap)

    @contextmanager
    def optional(self) -> Iterator["Hooks"]:
        """Hooks for a detail. If the block or one of its hooks fails, only that detail is lost, without a notice."""
        detail = self.enter_context(Hooks())
        detail.attached = self.attached
        try:
            yield detail
        except Exception as error:
            detail.detach(error)

    def after_import(self, module: str, attach: Callable[["Hooks"], object]) -> None:
        """Call `attach` with these hooks once the program has imported a further module."""
        attach_now = partial(self.run, attach, self)
        if is_half_imported(module):
            when_fully_imported(module, attach_now)
        else:
            self.enter_context(after_import({module: attach_now}))

    def run(self, hook: Callable[..., object], *args: Any) -> Any:
        """Call an adapter's function as a hook. Use it for a callback that the library itself calls."""
        if not self.attached:
            return None
        try:
            return hook(*args)
        except Exception as error:
            self.detach(error)
            return None

    def detach(self, error: Exception) -> None:
        logger.debug("A hook failed", exc_info=error)
        with self._detaching:
            if not self.attached:
                return
            self.attached = False
        self.close()
        if self._library:
            viewer.send(notice(self._library.unsupported_notice(describe(error))))
