"""Changes to other people's objects that are undone when watching ends."""

import functools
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
        """Replace a function with `wrapper(function)`. Raises `AttributeError` if there is none."""
        original = getattr(owner, name)
        self.set(owner, name, functools.wraps(original)(wrapper(original)))
