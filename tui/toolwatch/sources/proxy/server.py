"""The proxy's server, in a thread of the viewer."""

import asyncio
import logging
import threading
from contextlib import suppress

import aiohttp
from aiohttp import web

from toolwatch.protocol.events import logger, notice
from toolwatch.sources.probes.hub import ProbeHub
from toolwatch.sources.proxy.entrance import Entrance
from toolwatch.sources.proxy.forwarding import Forwarder, PassedResponse
from toolwatch.sources.proxy.hearing import Hearing

_HEADER_BYTES = 2**16
_CLOSING_S = 2.0
_LAST_REPLIES_S = 0.05


class ProxyServer:
    def __init__(self, entrance: Entrance, hub: ProbeHub) -> None:
        self._entrance, self._hearing = entrance, Hearing(hub)
        for text in entrance.notices:
            hub.put(notice(text))
        self._forwarder: Forwarder | None = None
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda loop, about: logger.debug("In the proxy: %s", about["message"]))
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="toolwatch-proxy", daemon=True)
        self._thread.start()

    @property
    def was_used(self) -> bool:
        return bool(self._forwarder and self._forwarder.was_used)

    def close(self) -> None:
        """End the open requests, and return once all is reported."""
        with suppress(RuntimeError):  # The loop has been closed.
            self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(_CLOSING_S)
        self._hearing.close()

    def _run(self) -> None:
        with self._entrance.listener, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        async with self._session() as session:
            self._forwarder = Forwarder(self._entrance, self._hearing, session)
            application = web.Application()
            application.router.add_route("*", r"/{path:[\s\S]*}", self._forwarder.handle)
            application.on_response_prepare.append(_drop_added_headers)
            runner = web.AppRunner(
                application,
                handler_cancellation=True,
                auto_decompress=False,
                shutdown_timeout=_LAST_REPLIES_S,
                access_log=None,
                logger=logging.Logger("proxy", logging.CRITICAL),  # Its errors quote requests, and spoil the screen.
                max_line_size=_HEADER_BYTES,
                max_field_size=_HEADER_BYTES,
            )
            await runner.setup()
            await web.SockSite(runner, self._entrance.listener, backlog=4096).start()
            await self._closing.wait()
            await runner.cleanup()

    def _session(self) -> aiohttp.ClientSession:
        """It adds nothing to a request, and leaves it to the program how long to wait and how many to send at once."""
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=self._entrance.network.certificates),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            auto_decompress=False,
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
        )


async def _drop_added_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name in response.lacks if isinstance(response, PassedResponse) else ():
        response.headers.pop(name, None)
