"""The probe's side of the gate: whether a model request must ask the viewer first, and who waits for an answer."""

from __future__ import annotations

import os

from toolwatch.protocol import environment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from toolwatch.protocol.controls import Verdict


class ProbeGate:
    """It reads the environment before the program's first line, since the program may change it."""

    def __init__(self) -> None:
        folder = os.environ.get(environment.FOLDER)
        self.fails_closed = bool(os.environ.get(environment.GATE))
        """Every request asks, and one that can get no verdict is refused."""
        self.pause_file = os.path.join(folder, environment.PAUSED_NAME) if folder else None
        self.proxy_routes = os.environ.get(environment.PROXY)
        self.is_paused = False
        """Set by a viewer in the same process, which has no folder."""
        self.waiting: dict[str, Callable[[Verdict | None], None]] = {}
        """By exchange, what takes its verdict."""

    @property
    def is_on(self) -> bool:
        if self.fails_closed or self.is_paused:
            return True
        return self.pause_file is not None and os.access(self.pause_file, os.F_OK)

    def answer(self, exchange: str, verdict: Verdict | None) -> None:
        """`None` says that no verdict will come."""
        if take := self.waiting.pop(exchange, None):
            take(verdict)


gate = ProbeGate()
