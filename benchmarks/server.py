"""A loopback server that streams a model's reply, asks an agent for a tool call, and accepts OTLP spans."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WORD = "word "
_PACED_WORD_S = 0.02


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        if self.path.endswith("/traces"):
            self.send_header("content-length", "0")
            self.end_headers()
            return
        if "/agent/" in self.path:
            reply = _tool_call(len(body)).encode()
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)
            return
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        words = json.loads(body)["max_tokens"]
        for data in [*[_chunk({"content": WORD}, None)] * words, _chunk({}, "stop"), "[DONE]"]:
            event = f"data: {data}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))
            if "/paced/" in self.path and WORD in data:
                time.sleep(_PACED_WORD_S)
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_: object) -> None:
        pass


def _chunk(delta: dict[str, str], finish_reason: str | None) -> str:
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return json.dumps({"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]})


def _tool_call(number: int) -> str:
    call = {"id": f"c{number}", "type": "function", "function": {"name": "scan", "arguments": f'{{"n": {number}}}'}}
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    return json.dumps({"model": "m", "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]})


@contextmanager
def server() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as listening:
        listening.socket.listen(1000)
        listening.handle_error = lambda *_: None  # The SDK hangs up at [DONE].
        threading.Thread(target=listening.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listening.server_port}/v1"
        listening.shutdown()
