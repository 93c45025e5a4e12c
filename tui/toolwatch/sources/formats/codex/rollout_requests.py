"""The model requests in a rollout. Only a rise in the token count shows that there was one."""

from toolwatch.core.events import StreamEvent, StreamEventType, payload
from toolwatch.sources.formats.agent_events import ForeignRequest
from toolwatch.sources.formats.codex.rollout_calls import SAME_MOMENT_S
from toolwatch.sources.formats.reader import Record
from toolwatch.sources.formats.totals import CODEX_TOKENS, figures, increase


class RolloutRequests:
    """The count may come only after the reply's calls have run. So that events stay in the order of their times, those
    from the reply's first item onwards are held back until then, or until the file has no more for the moment.
    """

    def __init__(self) -> None:
        self.model: object = None
        self._count = 0
        self._totals: dict[str, float] = {}
        self._seen_totals: set[tuple[float, ...]] = set()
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

    def forget_start_time(self, call_id: str) -> None:
        for event in self._held:
            if event.type is StreamEventType.TOOL_CALL_START and payload(event.tool_call)["id"] == call_id:
                event.timestamp = None

    def new_session(self) -> None:
        self._totals, self._reply, self._input_time = {}, None, None

    def counted(self, info: Record, time: float | None, repeating: bool) -> None:
        """A `token_count`. It has a running total, and comes again unchanged whenever the rate limits are updated."""
        totals, last = (figures(CODEX_TOKENS, info.get(f"{which}_token_usage")) for which in ("total", "last"))
        before, figures_seen = self._totals, tuple((totals or last).values())
        self._totals = totals or last or before
        if self._totals == before or not any(figures_seen) or (repeating and figures_seen in self._seen_totals):
            return
        self._seen_totals.add(figures_seen)
        grown = increase(before, totals) if before and totals != last else None
        self._add_request(grown or last or totals, time)

    def _add_request(self, tokens: dict[str, float], time: float | None) -> None:
        self._count += 1
        request, reply = ForeignRequest(f"request_{self._count}"), self._reply or []
        start, end = (self._input_time, time) if self._reply is None else (self._asked_at, self._replied_at)
        if not any(event.tool_call for event in reply):
            end, self._input_time = time, None
        if start is None or end is None or end - start < SAME_MOMENT_S:
            start = None
        # A request would join its texts, and then show beside them as a further one. So it gets the last of each kind.
        texts = {event.is_reasoning: event for event in reply if event.type is StreamEventType.DELTA_TEXT}.values()
        started = [payload(event.tool_call) for event in reply if event.type is StreamEventType.TOOL_CALL_START]
        calls = [{key: call[key] for key in ("id", "name")} for call in started]
        first_call = next((at for at, event in enumerate(self._held) if event.tool_call), len(self._held))
        self._held[:first_call] = [
            request.start(start, self.model),
            *self._held[:first_call],
            *(request.piece(text.content or "", text.timestamp, text.is_reasoning) for text in texts),
            request.end(end, calls, tokens),
        ]
        self._reply = None
