"""A stand-in for Telegram's Bot API on the loopback interface."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl

TOKEN = "4242:not-a-real-secret"
MESSAGE_ID = 77
SILENCE = "never answers"


def refusal(status, description, **parameters):
    return status, json.dumps({"ok": False, "description": description, "parameters": parameters})


class Request(NamedTuple):
    time: float
    method: str
    fields: dict


class BotApi(ThreadingHTTPServer):
    """`script` maps a request's number, from 0, to `SILENCE` or a status and a body. The others succeed."""

    def __init__(self, clock=float):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.base_url = f"http://127.0.0.1:{self.server_port}/bot"
        self.clock, self.script, self.requests = clock, {}, []
        self.asked, self.stopping = threading.Event(), threading.Event()

    @property
    def texts(self):
        return [request.fields["text"] for request in self.requests]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.stopping.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        api = self.server
        fields = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        bot, _, method = self.path.rpartition("/")
        answer = api.script.get(len(api.requests))
        api.requests.append(Request(api.clock(), method, fields))
        api.asked.set()
        if answer == SILENCE:
            api.stopping.wait()
            return
        if bot != f"/bot{TOKEN}":
            answer = refusal(401, "Unauthorized")
        message = {"message_id": MESSAGE_ID, "date": 0, "chat": {"id": 1, "type": "private"}}
        status, body = answer or (200, json.dumps({"ok": True, "result": message}))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass
