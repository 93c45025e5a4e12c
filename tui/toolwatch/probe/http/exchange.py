"""Reporting one HTTP exchange with a model. Every client's listener goes through `Exchange`."""

import itertools
import re
import zlib
from collections.abc import Callable, Iterable, Mapping
from time import perf_counter
from typing import Any

from toolwatch.probe.calls.groups import current_agent, current_group
from toolwatch.probe.calls.tool_call import current_call
from toolwatch.probe.http.verdict_wait import VerdictWait
from toolwatch.probe.link.gate import gate
from toolwatch.probe.link.viewer import viewer
from toolwatch.probe.turns.turn import Turn
from toolwatch.protocol.http_steps import REPORTED_HEADERS, HttpStep, unread_notice
from toolwatch.values.errors import describe

_GZIP_START = b"\x1f\x8b"
_PACKED_PIECE_BYTES = 4_096
# A reply is given up once it has unpacked to both this size and this multiple of its packed size.
_MAX_UNPACKED_BYTES = 64 * 2**20
_MAX_UNPACKED_RATIO = 10
_QUERY = re.compile(r"\?[^\s'\"]*=[^\s'\")]*")
_numbers = itertools.count(1)


class Exchange:
    """One request and its reply. The first of `finish`, `fail` and `close` ends it, and later steps are ignored.

    An exchange that is dropped before its end counts as closed: the program has abandoned the reply.
    """

    ended = True  # Until `__init__` has reported the start.

    def __init__(self, api: str, url: str | None, body: bytes) -> None:
        call = current_call()
        details: dict[str, Any] = {
            "api": api,
            "url": url,
            "parent_id": call.id if call else None,
            "agent": current_agent.get() or (call.agent if call else None),
            "group": current_group.get(),
        }
        self.unpack: Callable[[bytes], bytes | Iterable[bytes]] | None = None
        """For a listener that hears the body before the client has decompressed it."""
        self._url = url
        self._received = self._unpacked = 0
        self._id = str(next(_numbers))
        self._turn = Turn(self._id, api, body)
        self.verdict_wait = VerdictWait(self._id) if gate.is_on else None
        if self.verdict_wait:
            details["asks"] = True
        viewer.send_http(HttpStep("request", self._id, perf_counter(), body, details))
        self.ended = False
        self._flush_for_gate()

    def respond(self, status: int, headers: Mapping[str, str]) -> None:
        details = {"status": status} | {name: headers[name] for name in REPORTED_HEADERS if name in headers}
        viewer.send_http(HttpStep("response", self._id, perf_counter(), b"", details))

    def receive(self, data: bytes) -> None:
        """Report a piece of the reply's body."""
        if not data or self.ended:
            return
        if not self._received and not self.unpack and data.startswith(_GZIP_START):  # The program reads it raw.
            self.unpack = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress
        self._received += len(data)
        if self.unpack is None:
            self._send_data(data)
            return
        try:
            for start in range(0, len(data), _PACKED_PIECE_BYTES):
                if not self.ended:
                    self.receive_unpacked(self.unpack(data[start : start + _PACKED_PIECE_BYTES]))
        except Exception as error:  # The program's own decoder raises the same.
            self.fail(error)

    def receive_unpacked(self, unpacked: bytes | Iterable[bytes]) -> None:
        """A program that only passes a packed reply on must not pay for whatever it unpacks to."""
        for piece in (unpacked,) if isinstance(unpacked, bytes) else unpacked:  # httpx2 gives several pieces.
            self._unpacked += len(piece)
            if self._unpacked > max(_MAX_UNPACKED_BYTES, _MAX_UNPACKED_RATIO * self._received):
                self.give_up("it unpacks to more than 64 MiB")
                return
            self._send_data(piece)

    def give_up(self, reason: str) -> None:
        """The reply cannot be followed, so neither its outcome nor its cost is known."""
        if not self.ended:
            self._end({"error": f"toolwatch could not read the reply: {reason}"})
            report_unread("The reply to a model request", self._url)

    def finish(self) -> None:
        """The body has been read to its end."""
        self._end({})

    def fail(self, error: BaseException) -> None:
        """A cancellation or Ctrl-C is not the request's failure, and only closes it."""
        if isinstance(error, Exception):
            self._end({"error": _QUERY.sub("", describe(error))})  # A client's error may quote the whole address.
        else:
            self.close()

    def close(self) -> None:
        """The program has stopped reading. Only the body can tell whether it already had the whole reply."""
        self._end({"closed": True})

    def __del__(self) -> None:
        self.close()

    def _send_data(self, data: bytes) -> None:
        if data and not self.ended:
            self._turn.receive(data)
            viewer.send_http(HttpStep("data", self._id, perf_counter(), data))

    def _end(self, details: dict[str, Any]) -> None:
        if not self.ended:
            self.ended = True
            self._turn.end_reply()
            viewer.send_http(HttpStep("end", self._id, perf_counter(), b"", details))
            if self.verdict_wait:
                self.verdict_wait.withdraw()
            self._flush_for_gate()

    def _flush_for_gate(self) -> None:
        """This request waits for the viewer to read its start, and others may wait for it to read its end."""
        if self.verdict_wait and (link := viewer.link):
            link.flush()


def report_unread(subject: str, address: str | None) -> None:
    viewer.send(unread_notice(subject, address))
