"""One model request as events, from its start to its end."""

import threading
from urllib.parse import urlsplit

from toolwatch.protocol.events import Sink, StreamEvent, StreamEventType
from toolwatch.protocol.http_steps import HttpStep
from toolwatch.protocol.payloads import ModelDeltaMetadata, RequestEndMetadata, RequestStartMetadata
from toolwatch.sources.model_apis.apis import APIS, provider_at
from toolwatch.sources.model_apis.content import Json, string, without_unknown
from toolwatch.sources.model_apis.request_body import parse_body
from toolwatch.sources.model_apis.response_reader import ResponseReader
from toolwatch.sources.model_apis.sent_messages import SentMessages
from toolwatch.sources.pricing.cost_reporter import CostReporter


class OpenRequest:
    """Making one from a `request` step reports its start, or raises `ValueError` if it is not to a model."""

    def __init__(self, step: HttpStep, put: Sink, sent_messages: SentMessages, costs: CostReporter) -> None:
        details = step.details or {}
        api = APIS[details["api"]]
        body = parse_body(step.body, api.messages_key)
        if not any(key in body for key in api.keys):
            raise ValueError("not a request to a model")
        self._put, self._sent_messages, self._costs = put, sent_messages, costs
        self._id = f"request_{step.exchange}"
        self._url = string(details.get("url"))
        self._agent = string(details.get("agent")) or None
        address = urlsplit(self._url)
        prompt = api.read_prompt(body, address.path)
        self._model = prompt.model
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
        )
        put(self._event(StreamEventType.MODEL_REQUEST_START, step.time, without_unknown(metadata | what_was_sent)))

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

    def end(self, reader: ResponseReader, time: float, how: Json) -> None:
        if not self._ending.acquire(blocking=False):
            return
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
        if reader.is_accepted or was_left_waiting:
            self._costs.report(self._id, self._billed_model(), reader.billed_usage, self._url)

    def _billed_model(self) -> str:
        """The reply's name is the exact one, but lacks Bedrock's prefix, such as `global.`, which sets the price."""
        asked, answered = self._model or "an unnamed model", self._reply.model
        return answered if answered and f".{answered}" not in asked else asked

    def send_deltas(self, reader: ResponseReader, time: float) -> None:
        for kind, text in reader.take_deltas():
            if kind == "writing_call":
                self._put(self._event(StreamEventType.MODEL_DELTA, time, ModelDeltaMetadata(writing_call=text)))
            else:
                event = self._event(StreamEventType.MODEL_DELTA, time, {})
                event.content, event.is_reasoning = text, kind == "reasoning"
                self._put(event)

    def _event(
        self,
        kind: StreamEventType,
        time: float,
        metadata: RequestStartMetadata | ModelDeltaMetadata | RequestEndMetadata,
    ) -> StreamEvent:
        metadata["request_id"] = self._id
        return StreamEvent(kind, time, metadata=metadata, agent_id=self._agent)
