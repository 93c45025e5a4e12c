"""Knowing where a standard descriptor leads, without a system call for every write."""

from __future__ import annotations

from toolwatch.probe.hooking.attributes import replace_in_os
from toolwatch.probe.hooking.own_frames import hide_own_frame
from toolwatch.protocol.environment import Identity, identity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from toolwatch.probe.hooking.patches import Patches

_TRUSTED_S = 0.001


class DescriptorReaders:
    """An answer is used again for a millisecond, unless the program redirects or closes a descriptor through `os`."""

    def __init__(self, readers: dict[Identity | None, str]) -> None:
        self._readers = readers
        self._known: dict[int, tuple[float, str | None]] = {}
        self._trusted_s = 0.0

    def reader_of(self, fd: int, now: float) -> str | None:
        """`READ_BY_VIEWER`, `REDIRECTED`, or `None` for a file or pipe of the program's own."""
        known = self._known.get(fd)
        if known is None or now >= known[0]:
            known = self._known[fd] = now + self._trusted_s, self._readers.get(identity(fd))
        return known[1]

    def follow_redirections(self, patches: Patches) -> None:
        def forgetting(real: Callable[..., Any]) -> Callable[..., Any]:
            def change(*args: Any, **kwargs: Any) -> Any:
                try:
                    return real(*args, **kwargs)
                except BaseException as error:
                    hide_own_frame(error)
                    raise
                finally:
                    self._known.clear()

            return change

        for name in ("dup2", "close", "closerange"):
            patches.callback(replace_in_os(name, forgetting))
        self._trusted_s = _TRUSTED_S
