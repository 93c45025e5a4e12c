"""One model request as events, from its start to its end."""

import threading
from typing import NamedTuple
from urllib.parse import urlsplit

from toolwatch.protocol.events import Sink, StreamEvent, StreamEventType
from toolwatch.protocol.http_steps import HttpStep
from toolwatch.protocol.payloads import ModelDeltaMetadata, RequestEndMetadata, RequestStartMetadata
from toolwatch.sources.model_apis.apis import APIS, provider_at
from toolwatch.sources.model_apis.content import Json, string, without_unknown
from toolwatch.sources.model_apis.request_body import parse_body
from toolwatch.sources.model_apis.response_reader import ResponseReader
from toolwatch.sources.model_apis.sent_messages import SentMessages
from toolwatch.sources.model_apis.settings import asks_for_cache, read_settings
from toolwatch.sources.pricing.cost_reporter import Bill


class NotToAModel(Exception):
    """The probe, which parses nothing, has taken other traffic for a model request."""


class EndedRequest(NamedTuple):
    metadata: RequestEndMetadata
    bill: Bill | None


def request_id(step: HttpStep) -> str:
    return f"request_{step.exchange}"


class OpenRequest:
    """Making one from a `request` step reports its start, or raises `NotToAModel`."""

    def __init__(self, step: HttpStep, put: Sink, sent_messages: SentMessages) -> None:
        details = step.details or {}
        api = APIS[details["api"]]
        body = parse_body(step.body, api.messages_key)
        if not any(key in body for key in api.keys):
            raise NotToAModel
        self._put, self._sent_messages = put, sent_messages
        self._id = request_id(step)
        self.fields = body
        self.written_chars = 0
        """Of text and reasoning."""
        self._url = string(details.get("url"))
        self._agent = string(details.get("agent")) or None
        address = urlsplit(self._url)
        prompt = api.read_prompt(body, address.path)
        self.model = prompt.model or "an unnamed model"
        self._reply = api.reply()
        self._json_lines = api.streams_json_lines and prompt.stream
        self._in_background = body.get("background") is True
        self._ending = threading.Lock()  # Taken once and never released: two threads may end the request at once.
        self._sent, what_was_sent = sent_messages.add(self._id, prompt)
        metadata = RequestStartMetadata(
            model=prompt.model,
            api=details["api"],
            provider=provider_at(address.hostname or ""),
            host=address.netloc or None,
            parent_id=details.get("parent_id"),
            group=details.get("group"),
            stream=prompt.stream,
            forced_call=prompt.forced_call or None,
            settings=read_settings(body),
            cache_asked=asks_for_cache(step.body) or None,
        )
        self.start = without_unknown(metadata | what_was_sent)
        put(self._event(StreamEventType.MODEL_REQUEST_START, step.time, self.start))

    @property
    def ended(self) -> bool:
        return self._ending.locked()

    @property
    def awaited_id(self) -> str | None:
        """The reply's id, while the provider is writing it in the background."""
        reply = self._reply
        return reply.id if self._in_background and not (reply.finished or reply.over) else None

    def new_reader(self) -> ResponseReader:
        return ResponseReader(self._reply, self._json_lines)

    def end(self, reader: ResponseReader, time: float, how: Json) -> EndedRequest | None:
        """Only the first call counts, and the others return `None`."""
        if not self._ending.acquire(blocking=False):
            return None
        error, metadata = reader.end(how)
        reply = self._reply
        if error or metadata.get("interrupted"):
            self._sent_messages.failed(self._sent)
        else:
            self._sent_messages.answered(self._sent, reply)
        event = self._event(StreamEventType.MODEL_REQUEST_END, time, metadata)
        event.error = error
        self._put(event)
        # A provider may bill a request that the program gave up on, but not one that it turned down or never got.
        was_left_waiting = "status" not in metadata and (not error or "ReadTimeout" in error)
        bill = Bill(self.model, self._billed_model(), reader.billed_usage, self._url)
        return EndedRequest(metadata, bill if reader.is_accepted or was_left_waiting else None)

    def _billed_model(self) -> str:
        """The reply's name is the exact one, but lacks Bedrock's prefix, such as `global.`, which sets the price."""
        asked, answered = self.model, self._reply.model
        return answered if answered and f".{answered}" not in asked else asked

    def send_deltas(self, reader: ResponseReader, time: float) -> None:
        for kind, text in reader.take_deltas():
            if kind == "writing_call":
                self._put(self._event(StreamEventType.MODEL_DELTA, time, ModelDeltaMetadata(writing_call=text)))
            else:
                event = self._event(StreamEventType.MODEL_DELTA, time, {})
                event.content, event.is_reasoning = text, kind == "reasoning"
                self.written_chars += len(text)
                self._put(event)

    def _event(
        self,
        kind: StreamEventType,
        time: float,
        metadata: RequestStartMetadata | ModelDeltaMetadata | RequestEndMetadata,
    ) -> StreamEvent:
        metadata["request_id"] = self._id
        return StreamEvent(kind, time, metadata=metadata, agent_id=self._agent)
