"""A scripted OpenAI-compatible server on the loopback interface.

    with ModelServer([[("scan", {"shelf": "north"})], "All there."]) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)

A script is a list of replies, or a dict of such lists, each under a phrase of the prompt that it answers. A reply is
text, an HTTP status to fail with, or a list of text and calls. A call is `(name, arguments)` or
`(name, arguments, id)`, and arguments that are a string are sent as they are. The reply is picked by how many the
conversation already holds after its prompt, so agents may ask in any order; the last one repeats.
"""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FRAGMENT_CHARS = 7
USAGE = {"prompt_tokens": 3, "completion_tokens": 2, "total_tokens": 5}


class ModelServer(ThreadingHTTPServer):
    """`script` may be replaced at any time. `requests` holds the body of each request."""

    def __init__(self, script=("Done.",)):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.env = {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "sk-test", "no_proxy": "127.0.0.1"}
        self._numbers = itertools.count(1)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def tool_results(self):
        """What the tools returned, as the latest request told it."""
        return [message["content"] for message in self.requests[-1]["messages"] if message["role"] == "tool"]

    def reply_to(self, messages):
        scripts = self.script if isinstance(self.script, dict) else {"": self.script}
        turn = 0
        for message in reversed(messages):
            turn += message["role"] == "assistant"
            for phrase, replies in scripts.items():
                if message["role"] == "user" and phrase in str(message["content"]):
                    return replies[min(turn, len(replies) - 1)]
        return 400

    def message_for(self, reply):
        parts = [reply] if isinstance(reply, str) else reply
        message = {"role": "assistant", "content": "".join(part for part in parts if isinstance(part, str)) or None}
        calls = [self._call(*part) for part in parts if not isinstance(part, str)]
        return message | {"tool_calls": calls} if calls else message

    def _call(self, name, arguments, id=None):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        id = f"model_{next(self._numbers)}" if id is None else id
        return {"id": id, "type": "function", "function": {"name": name, "arguments": text}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.endswith("/chat/completions"):
            return self._fail(404)
        self.server.requests.append(request)
        reply = self.server.reply_to(request["messages"])
        if isinstance(reply, int):
            return self._fail(reply)
        message = self.server.message_for(reply)
        head = {"id": "reply", "created": 0, "model": request["model"]}
        end = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        if not request.get("stream"):
            whole = head | {"object": "chat.completion", "choices": [end | {"message": message}], "usage": USAGE}
            return self._send(200, "application/json", json.dumps(whole))
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in _deltas(message)]
        choices.append(end | {"delta": {}})
        chunks = [json.dumps(head | {"object": "chat.completion.chunk", "choices": [choice]}) for choice in choices]
        return self._send(200, "text/event-stream", "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"]))

    def _fail(self, status):
        self._send(status, "application/json", json.dumps({"error": {"message": f"scripted failure {status}"}}))

    def _send(self, status, kind, text):
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("x-should-retry", "false")  # Or the openai client waits between attempts.
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def _deltas(message):
    """The calls' fragments take turns, so that only a client that joins them by index gets them right."""
    yield {"role": "assistant"}
    yield from ({"content": piece} for piece in _pieces(message["content"] or ""))
    calls = message.get("tool_calls", [])
    for index, call in enumerate(calls):
        yield {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
    for pieces in itertools.zip_longest(*(_pieces(call["function"]["arguments"]) for call in calls)):
        for index, piece in enumerate(pieces):
            if piece:
                yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def _pieces(text):
    return [text[at : at + FRAGMENT_CHARS] for at in range(0, len(text), FRAGMENT_CHARS)]
