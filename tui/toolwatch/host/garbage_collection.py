"""Keeping Python's garbage collector away from objects that will last."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """For loading the app or a run. Scanning what they build is slow, finds nothing, and later pauses every thread."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # Or the collector would make up for it at once.
        gc.enable()
