"""One process's HTTP exchanges with models, as events."""

from time import perf_counter

from toolwatch.gate.gate import Gate
from toolwatch.gate.settings import GateSettings
from toolwatch.protocol.events import Sink, logger
from toolwatch.protocol.http_steps import HttpStep
from toolwatch.sources.model_apis.content import Json, string
from toolwatch.sources.model_apis.gate_access import GateAccess
from toolwatch.sources.model_apis.gated_traffic import GatedTraffic
from toolwatch.sources.model_apis.request_events import NotToAModel, OpenRequest
from toolwatch.sources.model_apis.response_reader import ResponseReader
from toolwatch.sources.model_apis.sent_messages import SentMessages


class ModelTraffic:
    """Several threads may call `read` at once, each for its own exchanges. Costs reach `put` from a further thread.

    `put` is `ProcessEvents.send`, which passes each event on to `EventIntake.put` in `host/intake.py`.

    A request is one exchange, unless the provider answers it in the background. Each poll is then a further exchange
    of the same request.
    """

    def __init__(self, put: Sink, access: GateAccess | None = None) -> None:
        self._put = put
        self._sent_messages = SentMessages()
        self._gated = GatedTraffic(put, access or GateAccess(Gate(GateSettings(), put)))
        self._open: dict[str, tuple[OpenRequest, ResponseReader]] = {}
        self._in_background: dict[str, OpenRequest] = {}
        """By the id of the reply."""
        self._past_last_event: dict[str, ResponseReader] = {}
        """Exchanges whose requests have ended. A replay still needs the bytes that follow, such as `[DONE]`."""

    def read(self, step: HttpStep) -> None:
        """Report what a step shows. It never raises, since under `watch()` it runs in the program's own thread."""
        try:
            if step.kind == "request":
                self._begin(step)
            elif exchange := self._open.get(step.exchange):
                self._continue(step, *exchange)
            elif reader := self._past_last_event.get(step.exchange):
                reader.read_body(step.body)
                if step.kind == "end" and self._past_last_event.pop(step.exchange, None) is reader:
                    self._gated.end_exchange(step.exchange, reader, {})
            elif step.kind == "end":
                self._gated.end_unread(step.exchange)
        except Exception:
            logger.debug("A step of a model request could not be read", exc_info=True)

    def close(self) -> None:
        """The process has ended: interrupt its open requests, and return once every cost has been reported."""
        for exchange in [*self._open, *self._past_last_event]:
            self.read(HttpStep("end", exchange, perf_counter(), details={"closed": True}))
        for request in list(self._in_background.values()):
            self._end(request, request.new_reader(), perf_counter(), {"closed": True})
        self._gated.close()

    def _begin(self, step: HttpStep) -> None:
        details = step.details or {}
        if details["api"] == "poll":
            awaited = string(details.get("url")).removesuffix("/cancel").rpartition("/")[2]
            if polled := self._in_background.get(awaited):
                self._open[step.exchange] = polled, polled.new_reader()
            self._gated.begin_poll(step, is_read=polled is not None)
            return
        try:
            request = OpenRequest(step, self._put, self._sent_messages)
        except NotToAModel:
            self._gated.let_pass(step)
        except Exception:  # It has no row, but it must not get past a limit or a replay.
            self._gated.begin_unread(step)
        else:
            self._open[step.exchange] = request, request.new_reader()
            self._gated.begin(step, request)

    def _continue(self, step: HttpStep, request: OpenRequest, reader: ResponseReader) -> None:
        if step.kind == "response":
            reader.read_head(step.details or {})
        # A poll that fails says nothing about the reply.
        if request.ended or (request.awaited_id and not reader.is_accepted):
            self._open.pop(step.exchange, None)
            self._gated.end_exchange(step.exchange, None, {})
            return
        if step.kind == "data":
            reader.read_body(step.body)
        elif step.kind == "end":
            reader.read_rest()
        request.send_deltas(reader, step.time)
        self._gated.note_step(request, step.time, reader.reply)
        if awaited := request.awaited_id:
            self._in_background[awaited] = request
        # A program may stop reading at the stream's last event, and never close it.
        if step.kind == "end" or reader.reply.over:
            self._open.pop(step.exchange, None)
            if not awaited:
                self._in_background.pop(reader.reply.id or "", None)
                self._end(request, reader, step.time, step.details or {})
            if step.kind == "end":
                self._gated.end_exchange(step.exchange, reader, step.details or {})
            else:
                self._past_last_event[step.exchange] = reader

    def _end(self, request: OpenRequest, reader: ResponseReader, time: float, how: Json) -> None:
        if ended := request.end(reader, time, how):
            self._gated.end(request, ended)
