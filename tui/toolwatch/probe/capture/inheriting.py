"""A subprocess's environment: what is its own, and adding to it with no change to the rest of what it inherits."""

import os
from collections.abc import Mapping
from itertools import takewhile
from typing import Any

try:
    import ctypes

    _environ: Any = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), "environ")
except (ImportError, OSError, ValueError, TypeError):  # This Python was built without ctypes, or is not on POSIX.
    _environ = None


def own_variables(settings: dict[str, Any]) -> dict[str, str]:
    """The variables that `Popen` is told to give the subprocess alone. It may print one that is a secret."""
    given = settings.get("env")
    if given is os.environ or not isinstance(given, Mapping):
        return {}
    try:
        variables = {os.fsdecode(name): os.fsdecode(value) for name, value in given.items()}
    except TypeError:  # `Popen` says what is wrong with a bad argument.
        return {}
    return dict(variables.items() - os.environ.items())


def add_variables(settings: dict[str, Any], added: dict[str, str]) -> None:
    """`settings` are `Popen`'s arguments, and are changed here."""
    if settings.get("env") is not None:
        settings["env"] = {**settings["env"], **added}
        return
    inherited, prepare = _real_environment(), settings.get("preexec_fn")
    if prepare is None and inherited.get("PATH") == os.environ.get("PATH"):
        settings["env"] = inherited | added
        return

    # Given `env`, `Popen` would ignore what `preexec_fn` sets, and look for the program on that other `PATH`.
    def prepare_and_add() -> None:
        for name, value in added.items():
            os.putenv(name, value)
        if prepare:
            prepare()

    settings["preexec_fn"] = prepare_and_add


def _real_environment() -> dict[str, str]:
    """`os.environ` is a copy, which misses what `os.putenv`, `os.unsetenv` and C libraries have done."""
    if not _environ:
        return dict(os.environ)
    entries = (os.fsdecode(entry).partition("=") for entry in takewhile(lambda entry: entry is not None, _environ))
    return {name: value for name, _, value in entries if name}
