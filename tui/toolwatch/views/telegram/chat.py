"""python-telegram-bot as blocking calls that leave no trace in the program, whose process `watch()` shares."""

import asyncio
import logging
import socket
import threading
from datetime import timedelta
from typing import Any
from urllib.parse import quote

import httpx
from telegram import Bot
from telegram.error import BadRequest, ChatMigrated, InvalidToken, NetworkError, RetryAfter, TelegramError
from telegram.request import HTTPXRequest

THREAD = "toolwatch-telegram"
"""What a thread that uses a `TelegramChat` must be called."""

_TELEGRAM = "https://api.telegram.org/bot"
_TOKEN_PLACEHOLDER = "toolwatch-hides-the-token"
_READ_TIMEOUT_S = 30  # Long, because a first message that is only slow to be confirmed would be sent again.
_LOGGERS = (
    *("asyncio", "httpx", "py.warnings", "telegram.Bot"),
    *(f"telegram.request.{name}" for name in ("BaseRequest", "HTTPXRequest")),
    *(f"httpcore.{name}" for name in ("connection", "http11", "proxy", "socks")),
)


class TooSoon(Exception):
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds


class TelegramChat:
    """Holds one message in one chat."""

    def __init__(self, token: str, chat_id: str, base_url: str | None) -> None:
        # Our requests do not belong in the program's log. A filter leaves levels and other threads' lines alone.
        for name in _LOGGERS:
            logging.getLogger(name).addFilter(_from_another_thread)
        self._token = token
        hooks = {"request": [self._add_token]}
        self._request = HTTPXRequest(read_timeout=_READ_TIMEOUT_S, httpx_kwargs={"event_hooks": hooks})
        address = (base_url or _TELEGRAM).replace(token, _TOKEN_PLACEHOLDER)
        self._bot = Bot(_TOKEN_PLACEHOLDER, address, request=self._request, get_updates_request=self._request)
        self._loop = _LoopWithoutThreads()
        self._chat_id = chat_id
        self._message_id: int | None = None

    def show(self, text: str) -> None:
        """Raises `TooSoon` or `ConnectionError` where it is worth trying again."""
        try:
            self._loop.run_until_complete(self._send_or_edit(text))
        except RetryAfter as error:
            wait = error.retry_after
            raise TooSoon(wait.total_seconds() if isinstance(wait, timedelta) else wait) from None
        except ChatMigrated as error:  # The group has become a supergroup, where the old message cannot be edited.
            self._chat_id, self._message_id = str(error.new_chat_id), None
            raise TooSoon(0) from None
        except (KeyError, TypeError, AttributeError):  # The library met JSON of another shape.
            raise ConnectionError("the answer is not the Bot API's") from None
        except TelegramError as error:
            if TelegramError in (type(error), type(error.__cause__)):  # Not JSON, so a proxy may have written it.
                raise ConnectionError(error.message) from None
            if isinstance(error, InvalidToken):
                raise PermissionError(f"the token was refused ({error})") from None
            if isinstance(error, NetworkError) and not isinstance(error, BadRequest):
                raise ConnectionError(error.message) from None
            if "not modified" not in error.message:
                raise

    def close(self) -> None:
        self._loop.run_until_complete(self._request.shutdown())
        self._loop.close()

    async def _add_token(self, request: httpx.Request) -> None:
        request.url = url = _UrlWithHiddenToken(request.url)
        url.token = self._token

    async def _send_or_edit(self, text: str) -> None:
        # A preview would have Telegram fetch whatever address a tool prints.
        if self._message_id is None:
            sent = await self._bot.send_message(self._chat_id, text, disable_web_page_preview=True)
            self._message_id = sent.message_id
        else:
            await self._bot.edit_message_text(text, self._chat_id, self._message_id, disable_web_page_preview=True)


class _UrlWithHiddenToken(httpx.URL):
    """Only the path that is sent has the token. A tracer in the program, which records addresses, misses it."""

    token = ""

    @property
    def raw_path(self) -> bytes:
        return super().raw_path.replace(_TOKEN_PLACEHOLDER.encode(), quote(self.token, safe=":").encode())


class _LoopWithoutThreads(asyncio.SelectorEventLoop):
    """asyncio looks names up in a thread pool, which holds the interpreter's exit and refuses work once that began."""

    async def getaddrinfo(self, host: Any, port: Any, **options: Any) -> Any:
        return socket.getaddrinfo(host, port, **options)


def _from_another_thread(record: logging.LogRecord) -> bool:
    return threading.current_thread().name != THREAD
