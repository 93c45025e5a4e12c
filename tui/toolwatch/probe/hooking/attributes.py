"""Replacing one attribute of somebody else's object. Every process loads this, and only some need `Patches`."""

from __future__ import annotations

import os

from toolwatch.probe.boot.isolation import original

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_ABSENT = object()


def replace(owner: object, name: str, value: Any) -> Callable[[], None]:
    """Set an attribute. Returns the function that undoes this, unless somebody has replaced it again since."""
    owner = original(owner)
    before = vars(owner).get(name, _ABSENT)
    setattr(owner, name, value)

    def undo() -> None:
        if vars(owner).get(name) is not value:
            return
        if before is _ABSENT:
            delattr(owner, name)
        else:
            setattr(owner, name, before)

    return undo


def replace_in_os(name: str, wrapper: Callable[[Any], Any]) -> Callable[[], None]:
    """Wrap a function of `os`. It keeps its name there, so that it can still be pickled for a process pool."""
    wrapped = wrapper(getattr(original(os), name))
    wrapped.__module__, wrapped.__name__, wrapped.__qualname__ = "os", name, name
    return replace(os, name, wrapped)
