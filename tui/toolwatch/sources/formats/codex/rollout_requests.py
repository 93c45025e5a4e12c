"""The model requests in a rollout. Only a usage record, or a rise in the token count, shows that there was one."""

from toolwatch.protocol.events import StreamEvent, StreamEventType, call_of, payload
from toolwatch.protocol.payloads import AskedCallFields, ToolCallFields
from toolwatch.sources.formats.codex.rollout_calls import SAME_MOMENT_S
from toolwatch.sources.formats.foreign_events import ForeignRequest, uncounted_request
from toolwatch.sources.formats.format_reader import Record
from toolwatch.sources.formats.totals import CODEX_TOKENS, figures, increase
from toolwatch.sources.pricing.usage import BilledUsage


class RolloutRequests:
    """The count may come only after the reply's calls have run. So that events stay in the order of their times, those
    from the reply's first item onwards are held back until then, or until the file has no more for the moment.
    """

    def __init__(self) -> None:
        self.model: object = None
        self._count = 0
        self._totals: dict[str, float] = {}
        self._provider: object = None
        self._response_ids: set[object] = set()
        self._awaiting_copy: tuple[str, float | None, float | None] | None = None
        """Newer versions give most usage twice. This is the kind of line that gave the latest, and its counts."""
        self._input_time: float | None = None
        self._held: list[StreamEvent] = []
        self._reply: list[StreamEvent] | None = None
        """The texts and calls of the reply that has not been counted yet."""
        self._asked_at: float | None = None
        self._replied_at: float | None = None

    def input_given(self, time: float | None) -> None:
        """No line says when a request was sent, so the time of the last prompt or output stands in."""
        self._input_time = time

    def replied(self, events: list[StreamEvent], time: float | None) -> None:
        """The model produced an item."""
        if self._reply is None:
            self._reply, self._asked_at = [], self._input_time
        self._reply += events
        self._replied_at = time

    def pass_on(self, events: list[StreamEvent]) -> list[StreamEvent]:
        self._held += events
        return self.release() if self._reply is None else []

    def release(self) -> list[StreamEvent]:
        held, self._held = self._held, []
        return held

    def forget_reply(self) -> None:
        """No count will come for it: its turn is over, or it was counted before it was written."""
        self._reply = None

    def cut_off(self) -> list[StreamEvent]:
        """The turn was stopped, so a reply that is still to be counted never will be."""
        return [uncounted_request()] if self._reply and self._count else []

    def forget_start_time(self, call_id: str) -> None:
        for event in self._held:
            if event.type is StreamEventType.TOOL_CALL_START and call_of(event)["id"] == call_id:
                event.timestamp = None

    def new_session(self, provider: object) -> None:
        self._provider, self._totals, self._reply, self._input_time = provider, {}, None, None

    def inherit(self, item: Record) -> None:
        """Take over the parent's model and running total from one of its lines."""
        self.model = item.get("model") or self.model
        self._totals = figures(CODEX_TOKENS, payload(item.get("info")).get("total_token_usage")) or self._totals

    def counted(self, info: Record, time: float | None) -> None:
        """A `token_count`. It has a running total, and comes again unchanged whenever the rate limits are updated."""
        totals, last = (figures(CODEX_TOKENS, info.get(f"{which}_token_usage")) for which in ("total", "last"))
        before = self._totals
        if totals:  # A gap in the total would make the next rise too large.
            totals = {name: before.get(name, 0) + count for name, count in last.items()} | totals
        self._totals = totals or last or before
        if self._totals == before or not any(self._totals.values()):
            return
        tokens = (increase(before, totals) if before and totals != last else None) or last or totals
        if not self._is_copy("count", last or tokens):
            self._add_request(tokens, time)

    def recorded(self, record: Record, time: float | None) -> None:
        """A `token_usage_record`. A compaction's usage is found nowhere else."""
        tokens, response_id = figures(CODEX_TOKENS, record.get("usage")), record.get("response_id")
        if not tokens or (response_id and response_id in self._response_ids):
            return
        self._response_ids.add(response_id)
        if not self._is_copy("record", tokens):
            self._add_request(tokens, time, response_id)

    def _is_copy(self, kind: str, tokens: dict[str, float]) -> bool:
        counts, first = (tokens.get("input_tokens"), tokens.get("output_tokens")), self._awaiting_copy
        is_copy = first is not None and first[0] != kind and first[1:] == counts
        self._awaiting_copy = None if is_copy else (kind, *counts)
        return is_copy

    def _add_request(self, tokens: dict[str, float], time: float | None, response_id: object = None) -> None:
        self._count += 1
        request = ForeignRequest(f"request_{self._count}", model=self.model, response_id=response_id)
        reply = self._reply or []
        start, end = (self._input_time, time) if self._reply is None else (self._asked_at, self._replied_at)
        if not any(event.tool_call for event in reply):
            end, self._input_time = time, None
        if start is None or end is None or end - start < SAME_MOMENT_S:
            start = None
        # A request would join its texts, and then show beside them as a further one. So it gets the last of each kind.
        texts = {event.is_reasoning: event for event in reply if event.type is StreamEventType.DELTA_TEXT}.values()
        started = [call_of(event) for event in reply if event.type is StreamEventType.TOOL_CALL_START]
        calls = [AskedCallFields(id=call["id"], name=call["name"] or "") for call in started]
        usage = BilledUsage()
        for name, number in tokens.items():
            setattr(usage, name, int(number))
        usage.add_extras(web_searches=sum(map(_is_search, started)))
        # Their usage is in rollouts of their own. Having no rate, they mark the cost as a lower bound.
        usage.add_extras(subagents=sum(call["name"] == "spawn_agent" for call in started))
        first_call = next((at for at, event in enumerate(self._held) if event.tool_call), len(self._held))
        self._held[:first_call] = [
            request.start(start),
            *self._held[:first_call],
            *(request.piece(text.content or "", text.timestamp, text.is_reasoning) for text in texts),
            *request.end(end, calls, usage, str(self._provider or "openai")),
        ]
        self._reply = None


def _is_search(call: ToolCallFields) -> bool:
    """Opening a page that was found costs nothing."""
    return call["name"] == "web_search" and payload(call["arguments"]).get("type") in (None, "search")
