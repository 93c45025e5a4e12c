"""Waiting for a module whose code is running now.

An adapter attaches in the middle of an import: `fastapi.applications` imports Starlette before it defines `FastAPI`.
It is then too late to stand in for that module's loader, as `probe.imports.after_import` does.
"""

import sys
from collections.abc import Callable


def is_half_imported(module: str) -> bool:
    return bool(getattr(getattr(sys.modules.get(module), "__spec__", None), "_initializing", False))


def when_fully_imported(module: str, then: Callable[[], object]) -> None:
    """`importlib` clears `_initializing` on a module's spec as soon as the module's code has run, or failed."""
    spec = sys.modules[module].__spec__
    spec_class = type(spec)

    def set_attribute(spec: object, name: str, value: object) -> None:
        if name == "_initializing":
            object.__setattr__(spec, "__class__", spec_class)
        object.__setattr__(spec, name, value)
        if name == "_initializing" and module in sys.modules:
            then()

    spec.__class__ = type(spec_class.__name__, (spec_class,), {"__setattr__": set_attribute})
