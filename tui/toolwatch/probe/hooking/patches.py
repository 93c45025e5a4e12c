"""A set of changes to other people's objects, which are undone together when watching ends."""

import functools
import inspect
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from toolwatch.probe.boot.isolation import original
from toolwatch.probe.hooking.attributes import replace


class Patches(ExitStack):
    def set(self, owner: object, name: str, value: object) -> None:
        """Set an attribute. It is put back only if nobody has replaced it since."""
        self.callback(replace(owner, name, value))

    def wrap(self, owner: object, name: str, wrapper: Callable[[Any], Callable[..., Any]]) -> None:
        """Replace a function or method with `wrapper(function)`. Raises `AttributeError` if there is none."""
        owner = original(owner)
        declared = inspect.getattr_static(owner, name, None) if isinstance(owner, type) else None
        if isinstance(declared, staticmethod | classmethod):
            function = declared.__func__
            self.set(owner, name, type(declared)(functools.wraps(function)(wrapper(function))))
        else:
            function = getattr(owner, name)
            self.set(owner, name, functools.wraps(function)(wrapper(function)))
