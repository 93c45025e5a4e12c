"""The probe's threads. They are not `threading`'s, so a program that joins or counts its threads does not meet them.

They must have ended before the interpreter shuts down. Python ends a thread that wakes later with `pthread_exit`, for
which glibc loads a library, and glibc aborts the process if it cannot, as when no descriptor is left.
"""

from __future__ import annotations

from _operator import call
from _thread import allocate_lock, start_new_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _thread import LockType
    from collections.abc import Callable

_LONGEST_JOIN_S = 5.0


_running: set[LockType] = set()
"""A lock for each thread, which is held until the thread ends."""


def start(work: Callable[[], object]) -> None:
    """`work` must not raise."""
    _running.difference_update([lock for lock in _running.copy() if not lock.locked()])
    lock = held_lock()
    # C code releases the lock, so the thread has no Python code left during which it could lose the interpreter.
    start_new_thread(list, (map(call, (work, lock.release)),))
    _running.add(lock)


def join_all() -> None:
    while _running:
        for lock in _running.copy():
            lock.acquire(timeout=_LONGEST_JOIN_S)
            _running.discard(lock)


def forget_all() -> None:
    """A forked child has none of its parent's threads."""
    _running.clear()


def held_lock() -> LockType:
    lock = allocate_lock()
    lock.acquire()
    return lock
