"""One model request as events, from its start to its end."""

import json
from urllib.parse import urlsplit

from toolwatch.core.events import Sink, StreamEvent, StreamEventType
from toolwatch.core.traffic import HttpStep
from toolwatch.sources.model_apis.apis import APIS, provider_at
from toolwatch.sources.model_apis.content import Json, known, string
from toolwatch.sources.model_apis.history import History
from toolwatch.sources.model_apis.prices import CostReporter
from toolwatch.sources.model_apis.reading import ResponseReader


class OpenRequest:
    """Making one from a `request` step reports its start, or raises `ValueError` if it is not to a model."""

    def __init__(self, step: HttpStep, put: Sink, history: History, costs: CostReporter) -> None:
        details = step.details or {}
        api = APIS[details["api"]]
        body = json.loads(step.body.decode(errors="replace"))
        if not isinstance(body, dict) or not any(key in body for key in api.keys):
            raise ValueError("not a request to a model")
        self._put, self._history, self._costs = put, history, costs
        self._id = f"request_{step.exchange}"
        self._url = string(details.get("url"))
        self._agent = string(details.get("agent")) or None
        address = urlsplit(self._url)
        prompt = api.read_prompt(body, address.path)
        self._model = prompt.model
        self._reader = ResponseReader(api.reply(), json_lines=api.streams_json_lines and prompt.stream)
        self._sent, what_was_sent = history.add(self._id, prompt)
        metadata = known(
            model=prompt.model,
            api=details["api"],
            provider=provider_at(address.hostname or ""),
            host=address.netloc or None,
            parent_id=details.get("parent_id"),
            group=details.get("group"),
            stream=prompt.stream,
            forced_call=prompt.forced_call or None,
        )
        put(self._event(StreamEventType.MODEL_REQUEST_START, step.time, metadata | what_was_sent))

    @property
    def reply_is_over(self) -> bool:
        return self._reader.reply.over

    def read_head(self, step: HttpStep) -> None:
        self._reader.read_head(step.details or {})

    def read_body(self, step: HttpStep) -> None:
        self._reader.read_body(step.body)
        self._send_deltas(step.time)

    def end(self, time: float, how: Json) -> None:
        error, metadata = self._reader.end(how)
        reply = self._reader.reply
        if error or metadata.get("interrupted"):
            self._history.failed(self._sent)
        else:
            self._history.answered(self._sent, reply)
        self._send_deltas(time)
        event = self._event(StreamEventType.MODEL_REQUEST_END, time, metadata)
        event.error = error
        self._put(event)
        if reply.finished and (model := reply.model or self._model):
            self._costs.report(self._id, model, reply.usage, self._url)

    def _send_deltas(self, time: float) -> None:
        for kind, text in self._reader.take_deltas():
            if kind == "writing_call":
                self._put(self._event(StreamEventType.MODEL_DELTA, time, {"writing_call": text}))
            else:
                event = self._event(StreamEventType.MODEL_DELTA, time, {})
                event.content, event.is_reasoning = text, kind == "reasoning"
                self._put(event)

    def _event(self, kind: StreamEventType, time: float, metadata: Json) -> StreamEvent:
        return StreamEvent(kind, time, metadata={"request_id": self._id, **metadata}, agent_id=self._agent)
