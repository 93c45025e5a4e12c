"""One Telegram message that follows a run. Only its own thread ever waits for the network."""

import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from time import monotonic, sleep
from typing import TYPE_CHECKING

from toolwatch.core.feed.config import StreamingConfig
from toolwatch.core.fold.fold import fold
from toolwatch.core.model.run import Run
from toolwatch.protocol.events import cut_short
from toolwatch.usage_error import UsageError
from toolwatch.values.json_data import MASK
from toolwatch.values.text import cut_at_word, one_line
from toolwatch.views.telegram.text import message_text

if TYPE_CHECKING:
    from toolwatch.views.telegram.chat import TelegramChat

_INTERVAL_S, _GROUP_INTERVAL_S = 1.5, 3.0
_POLL_S = 0.05
_LAST_REQUEST_S = 2.0
_MAX_BACKOFF_S = 60.0
_MAX_RETRY_AFTER_S = 60.0


@dataclass(frozen=True)
class TelegramTarget:
    token: str = field(repr=False)
    chat_id: str
    base_url: str | None = field(default=None, repr=False)  # It may spell the token out.
    min_interval: float | None = None

    @property
    def interval(self) -> float:
        if self.min_interval is not None:
            return self.min_interval
        return _GROUP_INTERVAL_S if self.chat_id.startswith(("-", "@")) else _INTERVAL_S


class TelegramMessage:
    """Polls `latest` and keeps the message up to date until the run is over. `warn` is called once at most."""

    def __init__(
        self, target: TelegramTarget, config: StreamingConfig, latest: Callable[[], Run], warn: Callable[[str], None]
    ) -> None:
        try:
            from toolwatch.views.telegram import chat
        except ImportError:
            raise UsageError(
                "Telegram needs python-telegram-bot: install toolwatch with its extra, 'toolwatch[telegram]'"
            ) from None
        self._api = chat
        self._target, self._config, self._latest, self._warn = target, config, latest, warn
        self._thread = threading.Thread(target=self._work, name=chat.THREAD, daemon=True)
        self._warned = threading.Lock()
        self._not_before = float("-inf")
        """When the latest `retry_after` ends."""
        self._closing_pause: float | None = None
        """Set by `close`: the longest pause that leaves time for the last edit."""

    def start(self) -> None:
        self._thread.start()

    def close(self, timeout: float = 5.0) -> None:
        """Wait `timeout` seconds for the last edit, and longer if Telegram asks for that, up to a minute.

        A run that is not over by now is shown as stopped.
        """
        began = monotonic()
        self._closing_pause = min(self._target.interval, max(timeout - _LAST_REQUEST_S, 0.0))
        if self._thread.is_alive():
            self._thread.join(timeout)
        waited_for, hurried = began, timeout <= _LAST_REQUEST_S
        while self._thread.is_alive() and not hurried and waited_for < self._not_before <= began + _MAX_RETRY_AFTER_S:
            waited_for = self._not_before
            self._thread.join(max(waited_for - monotonic(), 0.0) + _LAST_REQUEST_S)
        if self._thread.is_alive():
            self._warn_once(f"the last edit was not accepted within {timeout:g} s")

    def _work(self) -> None:
        try:
            target = self._target
            with closing(self._api.TelegramChat(target.token, target.chat_id, target.base_url)) as chat:
                self._follow(chat)
        except Exception as error:  # A traceback could show the token.
            self._warn_once(f"nothing more is sent: {error}")

    def _follow(self, chat: "TelegramChat") -> None:
        shown, tried = "", float("-inf")
        pause, reachable = self._target.interval, False
        while True:
            sleep(_POLL_S)
            closing_pause = self._closing_pause
            last_chance = closing_pause is not None
            # However long the pause, the outcome must get out while `close` waits. Only `retry_after` outranks it.
            due = tried + (pause if closing_pause is None else closing_pause)
            if monotonic() < max(due, self._not_before):
                continue
            run = self._latest()
            if last_chance and not run.over:
                run = fold(run, [cut_short()])
            if (text := message_text(run, self._config)) != shown:
                try:
                    chat.show(text)
                    shown, pause, reachable = text, self._target.interval, True
                except self._api.TooSoon as refusal:
                    self._not_before = monotonic() + refusal.seconds
                except ConnectionError as error:
                    self._warn_once(f"cannot be reached: {error}")
                    pause = max(self._target.interval, min(2 * pause + _POLL_S, _MAX_BACKOFF_S))
                    if last_chance and not reachable:  # Once may be a blip; a dead network must not hold the exit.
                        return
                    reachable = False
                tried = monotonic()
            if run.over and text == shown:
                return

    def _warn_once(self, problem: str) -> None:
        if self._warned.acquire(blocking=False):
            # A server's error may quote the address, with or without its colon escaped.
            for secret in filter(None, (self._target.token, self._target.token.rpartition(":")[2])):
                problem = problem.replace(secret, MASK)
            self._warn(f"Telegram: {cut_at_word(one_line(problem), 200)}")
