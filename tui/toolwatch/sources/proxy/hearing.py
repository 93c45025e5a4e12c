"""Reporting the model requests that pass through the proxy. To the hub, the proxy is one more process."""

import asyncio
import itertools
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import Any

from toolwatch.probe.http.api_keys import keys_in
from toolwatch.protocol.controls import Control, StackRequest, Verdict
from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.protocol.http_steps import REPORTED_HEADERS, GivenReply, HttpStep, unread_notice
from toolwatch.protocol.inferred import PROXY_PID
from toolwatch.protocol.payloads import StackMetadata, ToolCallFields
from toolwatch.sources.probes.hub import ProbeHub
from toolwatch.sources.proxy.unpacking import Unpacker
from toolwatch.values.errors import describe

_BACKLOG_BYTES = 32 * 2**20
_BYTES_OF_A_STEP = 2_000
_NO_STACK = "This call was inferred from requests that came through the proxy, which cannot see inside the program."


class Hearing:
    """The server's loop calls it. The parsing happens in one other thread, in order, so that no stream waits for it."""

    def __init__(self, hub: ProbeHub) -> None:
        self.gate, self._receiver = hub.gate, hub.receiver
        self.process = hub.add(self._control, PROXY_PID, "proxy")
        self.numbers = itertools.count(1)
        self.held: dict[str, asyncio.Future[GivenReply | None]] = {}
        self._reader = ThreadPoolExecutor(max_workers=1, thread_name_prefix="toolwatch-proxy-reader")
        self._queued_bytes = self._read_bytes = 0

    def later(self, read: Callable[[], None], size: int = 0) -> None:
        def read_and_count() -> None:
            self._read_bytes += size + _BYTES_OF_A_STEP
            read()

        self._queued_bytes += size + _BYTES_OF_A_STEP
        with suppress(RuntimeError):  # The run is over.
            self._reader.submit(read_and_count)

    def say(self, notice: StreamEvent) -> None:
        self.later(partial(self.process.send, notice))

    def learn_keys(self, headers: Mapping[str, str]) -> None:
        for key in keys_in(headers.items()):
            self.later(partial(self.process.send_secret, key))

    def read_probes(self) -> None:
        """A call that a probe has reported must be known before the request that carries its result."""
        with self._receiver.paused() as paused:
            if paused:
                self._receiver.read_connections()

    async def keep_up(self) -> None:
        """Wait while the parsing is far behind."""
        if self._queued_bytes - self._read_bytes > _BACKLOG_BYTES:
            await asyncio.wrap_future(self._reader.submit(lambda: None))

    def close(self) -> None:
        """Return once all is reported."""
        self._reader.shutdown()

    def _control(self, message: Control) -> None:
        if isinstance(message, Verdict) and (verdict := self.held.pop(message.exchange, None)):
            with suppress(RuntimeError):  # The loop has been closed.
                verdict.get_loop().call_soon_threadsafe(_settle, verdict, message.reply)
        elif isinstance(message, StackRequest):
            call, why = ToolCallFields(id=message.call_id), StackMetadata(unavailable=_NO_STACK)
            self.say(StreamEvent(StreamEventType.CALL_STACK, tool_call=call, metadata=why))


def _settle(verdict: asyncio.Future[GivenReply | None], reply: GivenReply | None) -> None:
    if not verdict.cancelled():  # The program may have hung up meanwhile.
        verdict.set_result(reply)


class HeardExchange:
    """One model request and its reply. The first call of `end` counts, and later steps are ignored."""

    def __init__(self, hearing: Hearing, api: str, address: str, body: bytes) -> None:
        self._hearing, self._address = hearing, address
        self._id = str(next(hearing.numbers))
        self._ended = False
        self._unpacker: Unpacker | None = None
        self._verdict: asyncio.Future[GivenReply | None] | None = None
        if hearing.gate.is_on:
            self._verdict = hearing.held[self._id] = asyncio.get_running_loop().create_future()
        hearing.later(hearing.read_probes)
        self._report("request", body, {"api": api, "url": address, "asks": self._verdict is not None})

    async def verdict(self) -> GivenReply | None:
        """The reply that the program is to be given, or `None` if the request is to be sent."""
        return await self._verdict if self._verdict else None

    def respond(self, status: int, headers: Mapping[str, str]) -> None:
        self._unpacker = Unpacker(headers.get("content-encoding", ""))
        reported = {name: headers[name] for name in REPORTED_HEADERS if name in headers}
        self._report("response", b"", {"status": status, **reported})

    def receive(self, piece: bytes) -> None:
        if not self._ended:
            self._hearing.later(partial(self._read, piece, perf_counter()), len(piece))

    def end(self, **how: object) -> None:
        self._report("end", b"", how)
        self._ended = True
        self._hearing.held.pop(self._id, None)

    def _report(self, kind: Any, body: bytes, details: dict[str, Any]) -> None:
        if not self._ended:
            step = HttpStep(kind, self._id, perf_counter(), body, details)
            self._hearing.later(partial(self._hearing.process.send_http, step), len(body))

    def _read(self, piece: bytes, time: float) -> None:
        process = self._hearing.process
        try:
            if self._unpacker and (data := self._unpacker.unpack(piece)):
                process.send_http(HttpStep("data", self._id, time, data))
        except Exception as error:
            self._unpacker = None
            how = {"error": f"toolwatch could not read the reply: {describe(error)}"}
            process.send_http(HttpStep("end", self._id, time, details=how))
            process.send(unread_notice("The reply to a model request", self._address))
