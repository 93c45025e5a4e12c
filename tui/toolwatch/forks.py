"""Resetting state in a forked child, on the systems that can fork."""

import os
from collections.abc import Callable


def in_forked_children(action: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=action)
