"""Running something once a module has been imported, without importing it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


@contextmanager
def after_import(hooks: dict[str, Callable[[], None]]) -> Iterator[None]:
    """Call each hook once: now if its module is loaded, else as soon as the module's code has run."""
    finder = _Finder(dict(hooks))
    sys.meta_path.insert(0, finder)
    try:
        for name in hooks:
            if name in sys.modules:
                finder.fire(name)
        yield
    finally:
        finder.hooks.clear()
        with suppress(ValueError):
            sys.meta_path.remove(finder)


class _Finder:
    def __init__(self, hooks: dict[str, Callable[[], None]]) -> None:
        self.hooks = hooks

    def fire(self, name: str) -> None:
        if hook := self.hooks.pop(name, None):
            hook()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.hooks:
            return None
        others = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader, lambda: self.fire(name))  # type: ignore[assignment]
        return spec


class _Loader:
    """Stands in for a module's loader until the module runs, which then sees its real one."""

    def __init__(self, real: Any, then: Callable[[], None]) -> None:
        self._real = real
        self._then = then

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._real
        self._real.exec_module(module)
        self._then()
