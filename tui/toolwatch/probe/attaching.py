"""Attaching the listeners of `watched_modules.py`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module

from toolwatch.probe.adapters.hooks import cannot_see
from toolwatch.probe.imports import after_import
from toolwatch.probe.patches import Patches
from toolwatch.probe.watched_modules import LISTENERS


@contextmanager
def listeners_attached() -> Iterator[None]:
    """Listen to every library that is imported now or within the block."""
    with Patches() as patches, after_import({module: partial(attach, module, patches) for module in LISTENERS}):
        yield


def attach(module: str, patches: Patches) -> None:
    """Attach the listener for a module that the program has just imported. A failure never reaches the program."""
    try:
        with Patches() as own:
            import_module(f"toolwatch.probe.{LISTENERS[module]}").attach(own)
            patches.push(own.pop_all())
    except Exception as error:
        cannot_see(module, error)
