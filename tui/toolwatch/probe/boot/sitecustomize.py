"""Starts the probe. `toolwatch run` puts this folder on PYTHONPATH, so each Python of the command imports this file.

That includes old Pythons, so the syntax here suits 2.7 too.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))


def _start_probe(folder):  # type: (str) -> None
    supported = sys.version_info >= (3, 11) and sys.implementation.name == "cpython"
    note = "attached" if supported else "unsupported-" + sys.version.split()[0]
    os.close(os.open(os.path.join(folder, note), os.O_WRONLY | os.O_CREAT, 0o600))
    if not supported:
        return
    # The viewer's own copy is imported, so the program's `import toolwatch` gets it whatever its environment holds.
    root = os.path.dirname(os.path.dirname(os.path.dirname(_HERE)))
    sys.path.insert(0, root)
    try:
        import toolwatch  # noqa: F401
    finally:
        del sys.path[0]
    if not getattr(sys.modules["_thread"], "_is_main_interpreter", lambda: True)():
        return  # A subinterpreter cannot end while a thread of the probe runs in it.
    loaded_before = set(sys.modules)
    from toolwatch.probe.isolation import isolate

    isolate()
    from toolwatch.probe.startup import start_in_this_process

    start_in_this_process(folder)
    # The script's folder is not on the path yet, and it may hold a module with one of these names.
    for name in (set(sys.modules) - loaded_before) & sys.stdlib_module_names:
        if name not in sys.builtin_module_names:
            del sys.modules[name]


sys.path[:] = [entry for entry in sys.path if entry != _HERE]
try:
    _start_probe(os.environ["TOOLWATCH_FOLDER"])
except Exception:  # The run is over and its folder gone, or this process may not open it. It runs unwatched.
    pass

# Hand on to the `sitecustomize` that this one hides. If there is none, Python ignores the ImportError as usual.
_self = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
