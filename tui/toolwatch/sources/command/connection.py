"""The viewer's side of one probe's socket. `probe/connection.py` is the other, and describes the lines."""

import json
import os
import socket
from collections import deque
from contextlib import suppress
from typing import Any, NamedTuple

from toolwatch import posix
from toolwatch.core.events import StreamEvent, StreamEventType
from toolwatch.core.traffic import HttpStep
from toolwatch.probe.batches import progress_rows
from toolwatch.sources.program.producer import Producer

_READ_BYTES = 2**18
_MOST_FDS = 64
_EVENT_TYPES = {kind.value: kind for kind in StreamEventType}


class Batch(NamedTuple):
    sent_at: float
    records: list[list[Any]]
    connection: "Connection"


class Connection:
    def __init__(self, client: socket.socket) -> None:
        client.setblocking(False)
        self.socket = client
        self.producer: Producer | None = None
        self.ended = False
        self._unfinished: list[bytes] = []
        self._fds: deque[int] = deque()
        self._last_number = -1

    def read(self) -> list[Batch]:
        try:
            data, fds, _, _ = socket.recv_fds(self.socket, _READ_BYTES, _MOST_FDS)
        except BlockingIOError:
            return []
        except OSError:
            data, fds = b"", []
        self._fds.extend(fds)
        self.ended = not data
        self._unfinished.append(data)
        if b"\n" not in data:
            return []
        *lines, rest = b"".join(self._unfinished).split(b"\n")
        self._unfinished = [rest]
        return [batch for line in lines if line and (batch := self._parsed(line))]

    def deliver(self, producer: Producer, record: list[Any]) -> None:
        """Make the call that the probe made on its `SocketLink`."""
        match record:
            case ["output", writer, time, text]:
                producer.send_output(writer, time, text)
            case ["progress", *columns]:
                for row in progress_rows(columns):
                    producer.send_progress(*row)
            case ["event", kind, *fields]:
                producer.send(StreamEvent(_EVENT_TYPES[kind], *fields))
            case ["http", kind, exchange, time, body, details]:
                producer.send_http(HttpStep(kind, exchange, time, body.encode("latin-1"), details))
            case ["secret", secret]:
                producer.send_secret(secret)
            case ["question", key, kind, text, call_id, thread]:
                producer.send_question(key, kind, text, call_id, thread)
            case ["answered", key, approved]:
                producer.send_answered(key, approved)
            case ["stream", call_id, stream, has_destination]:
                fds = [self._fds.popleft() for _ in range(1 + has_destination)]
                producer.send_stream(call_id, stream, fds[0], fds[1] if has_destination else None)
                for fd in fds:
                    os.close(fd)
            case ["catch_up", number]:
                producer.catch_up(wait=False)
                if number is not None:
                    self._request("caught_up", str(number))

    def answer(self, key: str, answer: str | None) -> None:
        self._request("answer", key, *([] if answer is None else [answer]))

    def request_stack(self, call_id: str) -> None:
        self._request("stack", call_id)

    def close(self) -> None:
        self.socket.close()
        while self._fds:
            os.close(self._fds.pop())

    def _parsed(self, line: bytes) -> Batch | None:
        try:
            number, sent_at, records = json.loads(line)
        except (ValueError, TypeError):
            return None
        if number <= self._last_number:
            return None
        self._last_number = number
        return Batch(sent_at, records, self)

    def _request(self, request: str, *fields: str) -> None:
        line = " ".join([request, *(field.encode(errors="surrogatepass").hex() for field in fields)])
        with suppress(OSError):  # The process has ended, or does not read.
            posix.send_all(self.socket, f"{line}\n".encode())
