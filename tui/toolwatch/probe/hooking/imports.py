"""Running something once a module has been imported, without importing it."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


def after_import(hooks: Mapping[str, Callable[[], object]]) -> ImportHooks:
    """Within the block, call each hook once: now if its module is loaded, else as soon as the module's code has run."""
    return ImportHooks(dict(hooks))


class ImportHooks:
    """A finder for `sys.meta_path` that leaves the finding to those after it."""

    def __init__(self, hooks: dict[str, Callable[[], object]]) -> None:
        self._hooks = hooks

    def __enter__(self) -> None:
        sys.meta_path.insert(0, self)
        for name in list(self._hooks):
            if name in sys.modules:
                try:  # noqa: SIM105
                    self._call_hook(name)
                except ImportError:  # It is too late to refuse it.
                    pass

    def __exit__(self, *exception: object) -> None:
        self._hooks.clear()
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._hooks:
            return None
        later = [finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader, lambda: self._call_hook(name))  # type: ignore[assignment]
        return spec

    def _call_hook(self, name: str) -> None:
        if hook := self._hooks.pop(name, None):
            try:
                hook()
            except ImportError:  # The hook has refused the module, and must also see the next attempt to import it.
                self._hooks[name] = hook
                raise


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
