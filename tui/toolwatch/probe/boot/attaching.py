"""Attaching the listeners of `watched_modules.py`.

A listener is a module with `attach(hooks)`. An adapter also has a `LIBRARY`, and imports that library only inside its
functions: until `LIBRARY` has been checked, the version may be too old, or the package may be the program's own.
"""

from importlib import import_module
from types import ModuleType

from toolwatch.probe.boot.watched_modules import LISTENERS
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.library import Library
from toolwatch.probe.hooking.patches import Patches
from toolwatch.probe.link.gate import gate
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol.events import notice


def attach(module: str, patches: Patches) -> None:
    """Attach the listener for a module that the program has just imported.

    A failure never reaches the program, unless it leaves a way round a gate that fails closed. Then the import fails.
    """
    if not _try_to_attach(module, patches) and gate.fails_closed and LISTENERS[module].startswith("http."):
        raise ImportError(f"toolwatch cannot limit, pause or replay this version of {module}, so it refused the import")


def _try_to_attach(module: str, patches: Patches) -> bool:
    # A listener that states no library of its own is an HTTP client's.
    lost = "Model requests that are made with it are not shown, limited or replayed."
    library = Library(module, module, module, lost=lost)
    try:
        listener = import_module(f"toolwatch.probe.{LISTENERS[module]}")
    except Exception as error:
        Hooks(library).detach(error)
        return False
    library = getattr(listener, "LIBRARY", library)
    hooks = patches.enter_context(Hooks(library))
    hooks.run(_attach_if_supported, listener, library, hooks)
    return hooks.attached


def _attach_if_supported(listener: ModuleType, library: Library, hooks: Hooks) -> None:
    if not library.is_imported():
        return
    if library.is_older_than(library.oldest):
        viewer.send(notice(library.unsupported_notice()))
    else:
        listener.attach(hooks)
