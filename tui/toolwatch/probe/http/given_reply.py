"""A reply from the gate as the bytes that a server would send, so that a client builds its usual response from them."""

import io
from typing import Any

from toolwatch.protocol.http_steps import GivenReply

_OWN_HEADERS = ("connection", "content-length", "transfer-encoding")


def as_sent(reply: GivenReply) -> bytes:
    """It tells the client to close the connection, so that no later request uses it."""
    headers = {name: value for name, value in reply["headers"].items() if name.lower() not in _OWN_HEADERS}
    headers |= {"content-length": str(len(reply["body"])), "connection": "close"}
    lines = [f"HTTP/1.1 {reply['status']} {'OK' if reply['status'] < 300 else 'Error'}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", reply["body"]]).encode("latin-1")


class AnsweringSocket:
    """What `http.client` needs of a socket. It drops what is sent, and reads as the reply."""

    def __init__(self, reply: GivenReply) -> None:
        self._reply = reply

    def makefile(self, *args: Any, **kwargs: Any) -> io.BufferedReader:
        return io.BufferedReader(io.BytesIO(as_sent(self._reply)))

    def _ignore(self, *args: Any) -> None:
        pass

    sendall = settimeout = shutdown = close = _ignore
