"""Changes to other people's objects that are undone when watching ends."""

import functools
import inspect
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

_ABSENT = object()


class Patches(ExitStack):
    def set(self, owner: object, name: str, value: object) -> None:
        """Set an attribute. It is put back only if nobody has replaced it since."""
        before = vars(owner).get(name, _ABSENT)
        setattr(owner, name, value)

        @self.callback
        def undo() -> None:
            if vars(owner).get(name) is not value:
                return
            if before is _ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, before)

    def wrap(self, owner: object, name: str, wrapper: Callable[[Any], Callable[..., Any]]) -> None:
        """Replace a function or method with `wrapper(function)`. Raises `AttributeError` if there is none."""
        declared = inspect.getattr_static(owner, name, None) if isinstance(owner, type) else None
        if isinstance(declared, staticmethod | classmethod):
            function = declared.__func__
            self.set(owner, name, type(declared)(functools.wraps(function)(wrapper(function))))
        else:
            function = getattr(owner, name)
            self.set(owner, name, functools.wraps(function)(wrapper(function)))
