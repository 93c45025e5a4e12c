"""Waiting in a way that quitting can break: an interrupt thrown into a thread lands only when that thread runs."""

from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

WAKE_S = 0.1

_T = TypeVar("_T")


def next_from(queue: SimpleQueue[_T], unless: Callable[[], bool] = lambda: False) -> _T | None:
    """The next item, or `None` as soon as `unless` holds."""
    while not unless():
        with suppress(Empty):
            return queue.get(timeout=WAKE_S)
    return None
