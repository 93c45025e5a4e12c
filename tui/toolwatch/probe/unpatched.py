"""Thread primitives as they are before a library such as gevent replaces them with its own."""

from _thread import RLock, allocate_lock, get_ident, start_new_thread

__all__ = ["RLock", "allocate_lock", "get_ident", "start_new_thread"]
