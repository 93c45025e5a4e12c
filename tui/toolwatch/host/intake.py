"""The one way in for live events: each is checked and masked, then handed to the outlets and the bridge."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from typing import Protocol

from toolwatch.gate.policy import FinishedExchange
from toolwatch.host.bridge import Bridge
from toolwatch.masking.masker import Masker
from toolwatch.protocol.checking import checked
from toolwatch.protocol.events import StreamEvent, logger, notice
from toolwatch.sources.replay.keeper import ReplyKeeper


class Outlet(Protocol):
    """A recorder or an exporter. It gets every event, and works on them in a thread of its own."""

    def start(self, warn: Callable[[str], None]) -> None: ...

    def add(self, event: StreamEvent) -> None: ...


class EventIntake:
    def __init__(self, bridge: Bridge, outlets: Sequence[Outlet]) -> None:
        self.ended = threading.Event()
        self._bridge, self._outlets = bridge, outlets
        self.masker = Masker(os.environ)
        self.environment = dict(os.environ)
        """With what the run's processes have added to theirs."""
        self._keeper = ReplyKeeper(self.masker, self.environment)
        self._to_keep: deque[FinishedExchange] = deque()
        self._in_order = threading.RLock()  # The screen and the recordings must agree on what came first.

    def put(self, event: StreamEvent) -> None:
        self._bridge.pause_if_full()
        self._add(event)

    def keep_exchange(self, exchange: FinishedExchange) -> None:
        """Store what a replay needs. Only the outlets get it, since the screen has no use for it."""
        with self._in_order:
            if not self._outlets or self.ended.is_set():
                return
            self._to_keep.append(exchange)
            if len(self._to_keep) > 1:  # A finalizer has ended a request while this thread was storing another.
                return
            while self._to_keep:
                try:
                    event = self._keeper.event_for(self._to_keep[0])
                    for outlet in self._outlets:
                        outlet.add(event)
                except Exception:
                    logger.debug("A reply could not be stored", exc_info=True)
                self._to_keep.popleft()

    def warn(self, text: str) -> None:
        self._bridge.add(self.masker.mask_whole(notice(text)))

    def learn_secret(self, secret: str) -> None:
        self.masker.learn(secret)

    def learn_environment(self, variables: dict[str, str]) -> None:
        self.environment |= variables
        self.masker.learn_environment(variables)

    def learn_command(self, words: Sequence[str]) -> None:
        self.masker.mask_command(words)

    def cover_secrets(self, screen: str, known_only: bool = False) -> str:
        return self.masker.cover(screen, known_only)

    def end(self, event: StreamEvent | None) -> None:
        with self._in_order:
            if event:
                self._add(event)
            self.ended.set()
        self._bridge.wake()

    def _add(self, event: StreamEvent) -> None:
        usable = checked(event)
        with self._in_order:
            if usable is None or self.ended.is_set():
                return
            for masked in self.masker.mask(usable):
                self._bridge.add(masked)
                for outlet in self._outlets:
                    outlet.add(masked)
