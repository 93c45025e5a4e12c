"""Starts the probe. `toolwatch run` puts this folder on PYTHONPATH, so each Python of the command imports this file.

That includes old Pythons, so the syntax here suits 2.7 too.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))


def _add_path_from_uv(folder):  # type: (str) -> None
    """See `sources/command/uv_env_file.py`. Only the first Python under each uv has to ask."""
    depth = os.environ.get("UV_RUN_RECURSION_DEPTH", "0")
    if "UV" not in os.environ or os.environ.get("PYTHONPATH") != _HERE or os.environ.get("TOOLWATCH_UV") == depth:
        return
    with open(os.path.join(folder, "python"), "rb") as file:
        command = [file.read(), b"-EP", b"-m", b"toolwatch.sources.command.uv_env_file"]
    reader, writer = os.pipe()
    with open(reader, "rb") as answer:
        try:
            pid = os.posix_spawn(command[0], command, os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, writer, 1)])
        finally:
            os.close(writer)
        path = os.fsdecode(answer.read())
    os.environ["TOOLWATCH_UV"] = depth
    if path:
        os.environ["PYTHONPATH"] = _HERE + os.pathsep + path
        sys.path[:] = dict.fromkeys([os.path.abspath(entry) for entry in path.split(os.pathsep)] + sys.path)
    os.waitpid(pid, 0)


def _start_probe(folder):  # type: (str) -> None
    supported = sys.version_info >= (3, 11) and sys.implementation.name == "cpython"
    note = "attached" if supported else "unsupported-" + sys.version.split()[0]
    try:
        os.close(os.open(os.path.join(folder, note), os.O_WRONLY | os.O_CREAT, 0o600))
    except OSError:
        if not os.environ.get("TOOLWATCH_GATE"):  # With the gate on, the probe must still refuse model requests.
            raise
    if not supported:
        return
    # The viewer's own copy is imported, so the program's `import toolwatch` gets it whatever its environment holds.
    root = os.path.dirname(os.path.dirname(os.path.dirname(os.path.dirname(_HERE))))
    sys.path.insert(0, root)
    try:
        import toolwatch  # noqa: F401
    finally:
        del sys.path[0]
    if not getattr(sys.modules["_thread"], "_is_main_interpreter", lambda: True)():
        return  # A subinterpreter cannot end while a thread of the probe runs in it.
    loaded_before = set(sys.modules)
    from toolwatch.probe.boot.isolation import isolate

    isolate()
    from toolwatch.probe.boot.startup import start_in_this_process

    start_in_this_process(folder)
    # The script's folder is not on the path yet, and it may hold a module with one of these names.
    for name in (set(sys.modules) - loaded_before) & sys.stdlib_module_names:
        if name not in sys.builtin_module_names:
            del sys.modules[name]


sys.path[:] = [entry for entry in sys.path if entry != _HERE]
for _step in (_add_path_from_uv, _start_probe):
    try:
        _step(os.environ["TOOLWATCH_FOLDER"])
    except Exception:  # The run is over and its folder gone, or this process may not open it. It runs unwatched.
        pass

# Hand on to the `sitecustomize` that this one hides. If there is none, Python ignores the ImportError as usual.
_self = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
