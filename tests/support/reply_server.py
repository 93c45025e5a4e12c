"""A loopback server that gives scripted HTTP replies to any POST or GET, piece by piece, for tests of the listeners."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

CUT = "cut"
"""As a piece of a reply: drop the connection."""
HANG = "hang"
"""As a piece of a reply: send nothing more until the server stops."""


@dataclass
class Reply:
    """A piece is bytes, `CUT`, `HANG`, or a `threading.Event` to wait for. With no status, nothing is sent."""

    pieces: list
    content_type: str = "application/json"
    status: int | None = 200
    headers: dict = field(default_factory=dict)


def whole(data, status=200, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply([json.dumps(data).encode()], status=status, headers=headers)


def events(*items):
    """Server-sent events, each in a piece of its own. An item that is not a dict is a piece as it is."""
    return Reply([_event(item) if isinstance(item, dict) else item for item in items], "text/event-stream")


def json_lines(*items):
    return Reply([json.dumps(item).encode() + b"\n" for item in items], "application/x-ndjson")


def _event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n".encode()


class ReplyServer(ThreadingTCPServer):
    """Gives `replies` in order; the last one repeats. `requests` holds each request's path, headers and body."""

    daemon_threads = True

    def __init__(self, *replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies = list(replies)
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.stopped = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.stopped.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1  # So that the headers and the first piece travel together, as a provider's do.

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.path, dict(self.headers), body))
        replies = self.server.replies
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if reply.status:
            self.send_response_only(reply.status)
            for name, value in {"Content-Type": reply.content_type, **reply.headers}.items():
                self.send_header(name, value)
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
        for piece in reply.pieces:
            if isinstance(piece, bytes):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
            self.wfile.flush()
            if isinstance(piece, threading.Event):
                piece.wait()
            elif isinstance(piece, str):
                if piece == HANG:
                    self.server.stopped.wait()
                self.close_connection = True
                return
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST

    def finish(self):
        with suppress(ConnectionError):
            super().finish()

    def log_message(self, *args):
        pass
