"""Keeping the probe apart from what the watched program does to the standard library.

In a command's process, the modules of the probe, the protocol and the core are loaded here, with a copy of the
built-in names whose `__import__` is ours. So ordinary code in them has these properties:

- `import os` gives a snapshot of the functions and classes of `os`, which a mock, pyfakefs or gevent does not change.
  To see a module as the program does, use `sys.modules`.
- `import json` gives the standard module, also if the program has a `json.py`, and the program still gets its own.
- A library such as freezegun, which rewrites the imported names of every loaded module, does not find ours.
  Nor does Python, which empties each module as it shuts down, while a `__del__` may still call one of our wrappers.
- Each is loaded once, also if the program puts `sys.modules` back to an earlier state.
"""

import _imp
import builtins
import os
import sys
from _frozen_importlib_external import PathFinder, SourceFileLoader
from _thread import get_ident

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any
else:
    ModuleType = type(sys)

_ISOLATED = tuple(f"toolwatch.{package}." for package in ("probe", "protocol", "values", "masking", "core"))
_LIVE = ("sys", "builtins")
_STANDARD_FOLDERS = (os.path.dirname(os.__file__), *(entry for entry in sys.path if entry.endswith("lib-dynload")))

_real_import = builtins.__import__
_own_modules: "dict[str, ModuleType]" = {}
_snapshots: "dict[str, _Snapshot]" = {}


def isolate() -> None:
    """Call before the program's first line, and before the rest of the probe is imported."""
    for name in ("time", "_thread", "os", "os.path", "io", "stat", "codecs"):
        _snapshot_of(name)
    sys.meta_path.insert(0, _finder)
    _hide(sys.modules[__name__])


def original(owner: object) -> object:
    """The module that a snapshot was taken of. Anything else is returned as it is."""
    return owner.__original__ if type(owner) is _Snapshot else owner


class _Snapshot(ModuleType):
    def __init__(self, module: ModuleType) -> None:
        for name, value in vars(module).copy().items():
            if callable(value) or issubclass(type(value), ModuleType):
                vars(self)[name] = value
        self.__name__, self.__original__ = module.__name__, module

    def __getattr__(self, name: str) -> "Any":
        """Data, such as `os.environ`, is not part of the snapshot."""
        return getattr(self.__original__, name)


class _StandIn(ModuleType):
    """Takes the place of one of our modules in `sys.modules`. It passes on each access, but lists no names."""

    def __init__(self, name: str) -> None:
        vars(self)["__name__"] = name

    def __getattr__(self, name: str) -> "Any":
        return getattr(_own_modules[self.__name__], name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_own_modules[self.__name__], name, value)


def _hide(module: ModuleType) -> None:
    _own_modules[module.__name__] = module
    sys.modules[module.__name__] = _StandIn(module.__name__)


class _OwnLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ not in _own_modules:
            vars(module)["__builtins__"] = _own_builtins
            super().exec_module(module)
        _hide(_own_modules.get(module.__name__, module))


class _Finder:
    """Finds our own modules, and the standard ones that they import."""

    def __init__(self) -> None:
        self._importing: dict[int, set[str]] = {}
        """For each thread that is importing for us, the standard modules for which the program has its own."""

    def find_spec(self, name: str, path: "Sequence[str] | None", target: object = None) -> "ModuleSpec | None":
        if name.startswith(_ISOLATED):
            if (spec := PathFinder.find_spec(name, path)) and type(spec.loader) is SourceFileLoader:
                spec.loader = _OwnLoader(name, spec.loader.path)
            return spec
        shadowed = self._importing.get(get_ident())
        if shadowed is None or name not in sys.stdlib_module_names or _imp.is_builtin(name) or _imp.is_frozen(name):
            return None
        standard, usual = PathFinder.find_spec(name, _STANDARD_FOLDERS), PathFinder.find_spec(name)
        if standard and not (usual and usual.origin == standard.origin):
            shadowed.add(name)
        return standard

    def import_standard(self, name: str) -> ModuleType:
        """The program's modules with standard names are out of `sys.modules` meanwhile, and only then."""
        shadowed = set(filter(_is_programs_own, sys.stdlib_module_names & sys.modules.keys()))
        programs_own = _take_out(shadowed)
        self._importing[get_ident()] = shadowed
        try:
            return _real_import(name, fromlist=["__name__"])
        finally:
            self._importing.pop(get_ident(), None)
            _take_out(shadowed)
            sys.modules.update(programs_own)


def _is_programs_own(name: str) -> bool:
    file = getattr(sys.modules.get(name), "__file__", None)
    return isinstance(file, str) and not file.startswith(_STANDARD_FOLDERS)


def _take_out(packages: set[str]) -> dict[str, ModuleType]:
    names = [name for name in list(sys.modules) if name.partition(".")[0] in packages] if packages else []
    return {name: sys.modules.pop(name) for name in names}


def _snapshot_of(name: str) -> _Snapshot:
    if name not in _snapshots:
        package = name.partition(".")[0]
        is_ready = (name in sys.modules or name in sys.builtin_module_names) and not _is_programs_own(package)
        module = _real_import(name, fromlist=["__name__"]) if is_ready else _finder.import_standard(name)
        _snapshots[name] = _Snapshot(module)
    return _snapshots[name]


def _import(name: str, globals: "Any" = None, locals: "Any" = None, fromlist: "Any" = (), level: int = 0) -> "Any":
    package = name.partition(".")[0]
    # C code that one of our wrappers has called also imports through here. It passes a list.
    is_ours = type(fromlist) is not list and (globals or {}).get("__name__", "").startswith(_ISOLATED)
    if not is_ours or level or package in _LIVE or package not in sys.stdlib_module_names:
        return _real_import(name, globals, locals, fromlist, level)
    module = _snapshot_of(name)
    for member in fromlist or ():
        if hasattr(module, "__path__") and not hasattr(module, member):
            vars(module)[member] = _snapshot_of(f"{name}.{member}")
    return module if fromlist else _snapshot_of(package)


_finder = _Finder()
_own_builtins = vars(builtins) | {"__import__": _import}
