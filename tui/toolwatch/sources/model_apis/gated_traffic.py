"""Taking one process's requests through the gate, and reporting what each has cost."""

import json

from toolwatch.gate.gate import REFUSED, REPLAYED, REUSED, SENT
from toolwatch.gate.policy import GatedRequest
from toolwatch.gate.repeats import Repeats
from toolwatch.gate.settings import MAX_COST, MAX_REPEATS, MAX_TOKENS
from toolwatch.gate.ticket import Spent, Ticket
from toolwatch.protocol.controls import Verdict
from toolwatch.protocol.events import Sink, payload
from toolwatch.protocol.http_steps import GivenReply, HttpStep
from toolwatch.sources.model_apis.content import Json, count, string
from toolwatch.sources.model_apis.gate_access import GateAccess
from toolwatch.sources.model_apis.parsed_reply import ParsedReply
from toolwatch.sources.model_apis.request_events import EndedRequest, OpenRequest, request_id
from toolwatch.sources.model_apis.response_reader import ResponseReader
from toolwatch.sources.pricing.cost_reporter import Bill, CostReporter
from toolwatch.sources.pricing.price_lookup import Cost
from toolwatch.sources.pricing.spending import with_estimates

# How long other requests wait for a reply that has gone silent, which the program may have stopped reading.
_SILENCE_S = 5.0
_SILENCE_WHILE_THINKING_S = 30.0
_OUTPUT_CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens", "maxTokens")


class GatedTraffic:
    """Each `request` step that asks gets exactly one verdict, unless it is withdrawn first."""

    def __init__(self, put: Sink, access: GateAccess) -> None:
        self._access, self._gate = access, access.gate
        self._limits = access.gate.settings.limits
        self._costs = CostReporter(put, access.gate.settings.prices)
        self._repeats = Repeats()
        self._tickets: dict[OpenRequest, tuple[str, Ticket]] = {}
        """Each with the request's id in its own process."""
        self._exchanges: dict[str, Ticket] = {}
        self._unread: dict[str, Ticket] = {}

    def begin(self, step: HttpStep, request: OpenRequest) -> None:
        ticket = self._exchanges[step.exchange] = self._ticket(step, request.fields)
        ticket.model, ticket.most_output = request.model, _most_output(request.fields)
        if MAX_REPEATS in self._limits:
            ticket.repeats = self._repeats.of_request(request_id(step), request.start)
        self._tickets[request] = request_id(step), ticket
        self._gate.enter(ticket)

    def begin_unread(self, step: HttpStep) -> None:
        ticket = self._unread[step.exchange] = self._ticket(step, {})
        self._gate.enter(ticket)

    def begin_poll(self, step: HttpStep, is_read: bool) -> None:
        ticket = self._ticket(step, {})
        if is_read:
            self._exchanges[step.exchange] = ticket
        if ticket.answer:
            reply = self._gate.answer_poll(ticket.request)
            ticket.outcome = SENT if reply is None else REPLAYED
            ticket.answer(reply)

    def let_pass(self, step: HttpStep) -> None:
        if (step.details or {}).get("asks"):
            self._access.send_verdict(Verdict(step.exchange, None))

    def note_step(self, request: OpenRequest, time: float, reply: ParsedReply) -> None:
        if known := self._tickets.get(request):
            may_be_thinking = reply.begun and not reply.has_spoken
            known[1].waited_for_until = time + (_SILENCE_WHILE_THINKING_S if may_be_thinking else _SILENCE_S)

    def end(self, request: OpenRequest, ended: EndedRequest) -> None:
        own_id, ticket = self._tickets.pop(request)
        calls = ended.metadata.get("calls") or []
        self._repeats.note_reply(own_id, calls)
        spent = None
        try:
            if ticket.outcome in (REPLAYED, REUSED):
                self._costs.send(own_id, Cost(0.0))
            elif ticket.outcome == SENT and ended.bill:
                spent = self._charge(own_id, ticket, ended.bill, request.written_chars + len(json.dumps(calls)))
        finally:
            self._gate.leave(ticket, spent)

    def end_exchange(self, exchange: str, reader: ResponseReader | None, how: Json) -> None:
        ticket = self._exchanges.pop(exchange, None)
        if ticket and reader and (ticket.outcome or not ticket.answer) and ticket.outcome != REFUSED:
            self._access.keep_exchange(reader.as_exchange(ticket.request, how, ticket.outcome in (REPLAYED, REUSED)))

    def end_unread(self, exchange: str) -> None:
        if ticket := self._unread.pop(exchange, None):
            self._gate.leave(ticket, None)

    def close(self) -> None:
        for exchange in list(self._unread):
            self.end_unread(exchange)
        self._costs.close()

    def _ticket(self, step: HttpStep, fields: Json) -> Ticket:
        details = step.details or {}
        id_in_run = self._access.id_in_run(request_id(step))
        request = GatedRequest(id_in_run, details["api"], string(details.get("url")), step.body, fields)

        def answer(reply: GivenReply | None) -> None:
            self._access.send_verdict(Verdict(step.exchange, reply))

        return Ticket(request, answer if details.get("asks") else None)

    def _charge(self, own_id: str, ticket: Ticket, bill: Bill, written_chars: int) -> Spent | None:
        """Under `--max-cost` a reply is priced at once, before the next verdict. An estimate is only for the limits."""
        if MAX_COST not in self._limits and MAX_TOKENS not in self._limits:
            self._costs.report(own_id, bill)
            return None
        usage = with_estimates(bill.usage, ticket.request.body, written_chars)
        is_estimate = usage is not bill.usage
        cost = self._costs.cost_of(bill._replace(usage=usage)) if MAX_COST in self._limits else None
        self._costs.report(own_id, bill, None if is_estimate else cost)
        written = (usage.output_tokens or 0) + usage.unlisted_output_tokens
        return Spent(usage.input_tokens or 0, written, is_estimate, cost.usd if cost else None, cost and cost.unpriced)


def _most_output(fields: Json) -> int | None:
    settings = fields | payload(fields.get("generationConfig")) | payload(fields.get("inferenceConfig"))
    return next(filter(None, (count(settings.get(name)) for name in _OUTPUT_CAPS)), None)
