"""Recording exchanges and replaying them, with no program and no gate."""

import json
from time import perf_counter
from urllib.parse import urlsplit

from toolwatch.gate.policy import FinishedExchange, GatedRequest
from toolwatch.host.bridge import Bridge
from toolwatch.host.intake import EventIntake
from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.sources.model_apis.apis import APIS
from toolwatch.sources.model_apis.request_body import parse_body
from toolwatch.sources.model_apis.sent_messages import SentMessages
from toolwatch.sources.model_apis.settings import read_settings
from toolwatch.sources.replay.recorded import read_recording
from toolwatch.sources.replay.replay import Replay
from toolwatch.store.encoding import encode_lines, header


def request(fields, api="chat", url="http://127.0.0.1/v1/chat/completions", id="request"):
    body = json.dumps(fields).encode()
    return GatedRequest(id, api, url, body, parse_body(body, APIS[api].messages_key))


class Recorded:
    """A run. It knows the secrets that are in the environment when it is made."""

    def __init__(self):
        self.events = []
        self.intake = EventIntake(Bridge(), [self])
        self._sent = SentMessages()

    def add(self, event):
        self.events.append(event)

    def exchange(self, asked, body, status=200, error=None, closed=False):
        asked = asked._replace(id=f"request_{len(self.events)}")
        prompt = APIS[asked.api].read_prompt(asked.fields, urlsplit(asked.url).path)
        start = {"request_id": asked.id, "api": asked.api, "model": prompt.model} | self._sent.add(asked.id, prompt)[1]
        start["settings"] = read_settings(asked.fields)
        self.intake.put(StreamEvent(StreamEventType.MODEL_REQUEST_START, perf_counter(), metadata=start))
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.intake.keep_exchange(FinishedExchange(asked, status, {}, body, error, closed, False))
        return self

    def lines(self, interrupted=False):
        end = StreamEvent(StreamEventType.RUN_END, metadata={"interrupted": interrupted})
        return (header("") + encode_lines([*self.events, end])).splitlines()

    def replay(self, live_from=None, interrupted=False):
        replay = Replay(read_recording(self.lines(interrupted)), live_from, {})
        self.replaying = Recorded()
        replay.connect(self.replaying.intake)
        return replay


def body_of(replayed):
    return replayed.reply["body"].encode("latin-1")
