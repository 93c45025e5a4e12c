"""The gate: each request that asks is sent, held, or given a reply. A hold is an answer that has not come yet."""

import shlex
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Literal

from toolwatch.gate.limits import LimitTracker
from toolwatch.gate.policy import GatedRequest, Miss, Replayed
from toolwatch.gate.settings import MAX_COST, REPLAY_MISS, GateSettings
from toolwatch.gate.ticket import Spent, Ticket
from toolwatch.protocol.controls import Control, DecideMiss, LetOneThrough, Pause, RaiseLimit, StopRun
from toolwatch.protocol.events import Sink, StreamEvent, StreamEventType, logger, notice
from toolwatch.protocol.http_steps import GivenReply, refusal
from toolwatch.protocol.payloads import GateMetadata, HeldMetadata, ReleasedMetadata
from toolwatch.values.errors import describe

SENT, REFUSED, REPLAYED, REUSED = "sent", "refused", "replayed", "reused"


class Gate:
    """Any thread may call it. A request passes the pause, then the replay, then the limits."""

    def __init__(self, settings: GateSettings, put: Sink, clock: Callable[[], float] = perf_counter) -> None:
        self.settings = settings
        self.stopped_by: str | None = None
        self.on_stop: Callable[[], None] = lambda: None
        self.on_pause: Callable[[bool], None] = lambda paused: None
        self._put, self._clock = put, clock
        self._limits = LimitTracker(settings.limits)
        self._paused, self._passes = settings.paused, 0
        self._can_ask = settings.can_ask
        self._waiting: dict[Ticket, None] = {}
        self._question: tuple[str, Ticket, str] | None = None
        """What is asked about, for which request, and why."""
        self._refusing_because: str | None = None
        self._reported = self._state() if not settings.always_on else None
        self._warned: set[str] = set()
        self._lock = threading.RLock()  # A finalizer can end a request while this thread is deciding about another.
        self._depth = 0

    @property
    def is_on(self) -> bool:
        """Whether a request must ask before it is sent."""
        return self.settings.always_on or self._paused

    def enter(self, ticket: Ticket) -> None:
        with self._changing():
            if ticket.answer:
                self._waiting[ticket] = None
            else:
                ticket.outcome = SENT
                self._limits.count_sent(ticket)

    def leave(self, ticket: Ticket, spent: Spent | None) -> None:
        """The request has ended, or is withdrawn. `spent` is `None` if no provider bills for it."""
        with self._changing():
            self._waiting.pop(ticket, None)
            self._limits.count_ended(ticket, spent)
            if spent and MAX_COST in self.settings.limits:
                self._check_price(ticket.model, spent)

    def note_uncounted(self) -> None:
        """A request could not be read, so what the run has used is no longer exact."""
        with self._changing():
            self._limits.mark_estimated()

    def answer_poll(self, request: GatedRequest) -> GivenReply | None:
        """Fetching or cancelling a reply that is being written in the background spends nothing, and is never held."""
        with self._lock:
            found = self.settings.replay.answer(request) if self.settings.replay else None
        if isinstance(found, Miss):
            return refusal(f"toolwatch cannot replay this request: {found.difference}.")
        return found.reply if found else None

    def control(self, message: Control) -> None:
        with self._changing():
            match message, self._question:
                case Pause(paused=paused), _:
                    self._set_paused(paused)
                case LetOneThrough(), _ if self._paused:
                    self._passes += 1
                case RaiseLimit(), (name, _, _) if name != REPLAY_MISS:
                    self._limits.raise_to(name, self._limits.offer(name))
                case StopRun(), (name, _, why):
                    self._stop(name, why)
                case DecideMiss(request_id=request_id, choice=choice), _:
                    self._decide_miss(request_id, choice)

    def tick(self) -> None:
        """Call it now and then, and once at the start: see `Ticket.waited_for_until`."""
        with self._changing():
            pass

    def lose_keys(self) -> None:
        """Nobody can answer any more. A pause by key ends, and one that an option asked for refuses requests."""
        with self._changing():
            self._can_ask = False
            if self._paused and self.settings.paused:
                self.close()
            self._set_paused(False)

    def close(self) -> None:
        """The run is being ended, so no request may stay held."""
        with self._changing():
            self._refusing_because = self._refusing_because or "The run is being ended."

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """After each change, decide anew about every request that waits, in the order of their arrival."""
        with self._lock:
            self._depth += 1
            try:
                yield
                if self._depth == 1:
                    self._decide_all()
            finally:
                self._depth -= 1

    def _decide_all(self) -> None:
        self._question = None
        is_full = False
        for ticket in list(self._waiting):
            if ticket in self._waiting and not self._refusing_because:
                self._decide(ticket, is_full)
                is_full = is_full or (ticket in self._waiting and ticket.held_for == "in_flight")
        if (state := self._state()) != self._reported:
            self._reported = state
            self._put(StreamEvent(StreamEventType.GATE_STATE, self._clock(), state[0], metadata=state[1]))
        if self._refusing_because:
            for ticket in list(self._waiting):
                self._release(ticket, REFUSED, refusal(f"toolwatch stopped the run. {self._refusing_because}"))

    def _decide(self, ticket: Ticket, is_full: bool) -> None:
        if self._paused and not ticket.passed_pause:
            if not self._passes:
                return self._hold(ticket, "paused")
            self._passes -= 1
            ticket.passed_pause = True
        found = self._ask_replay(ticket)
        if isinstance(found, Replayed):
            return self._release(ticket, REUSED if found.reused else REPLAYED, found.reply, found.saved_usd)
        if isinstance(found, Miss):
            self._hold(ticket, "miss", found)
            why = f"A request is not in the recording: {found.difference.rstrip('.')}."
            return self._ask(REPLAY_MISS, ticket, why, self._can_ask and self.settings.on_miss != "stop")
        if self._question and self._question[0] != REPLAY_MISS:
            return self._hold(ticket, "limit")
        if name := self._limits.reached_by(ticket):
            if self._can_ask:
                self._hold(ticket, "limit")
            return self._ask(name, ticket, self._limits.describe(name), self._can_ask)
        if is_full or self._limits.could_be_reached(self._clock()):
            return self._hold(ticket, "in_flight")
        self._limits.count_sent(ticket)
        return self._release(ticket, SENT, None)

    def _ask_replay(self, ticket: Ticket, choice: Literal["live", "reuse"] | None = None) -> Replayed | Miss | None:
        replay, on_miss = self.settings.replay, self.settings.on_miss
        if replay and (choice or not ticket.replay_was_asked):
            try:
                found = replay.decide(ticket.request, choice) if choice else replay.answer(ticket.request)
                if isinstance(found, Miss) and on_miss in ("live", "reuse"):
                    found = replay.decide(ticket.request, "live" if on_miss == "live" else "reuse")
            except Exception as error:  # A damaged recording must neither leave the request waiting nor send it.
                logger.debug("The replay failed", exc_info=True)
                found = Miss(f"the recording could not be read ({describe(error)})")
            ticket.from_replay, ticket.replay_was_asked = found, True
        return ticket.from_replay

    def _decide_miss(self, request_id: str, choice: Literal["live", "reuse"]) -> None:
        for ticket in [ticket for ticket in self._waiting if isinstance(ticket.from_replay, Miss)]:
            if ticket.request.id == request_id:
                ticket.passed_pause = True
                self._ask_replay(ticket, choice)
            else:
                ticket.replay_was_asked = False

    def _check_price(self, model: str, spent: Spent) -> None:
        if spent.usd is None:
            option = shlex.quote(f"{model}=IN,OUT")
            advice = f"Add --price {option} in dollars a million tokens, with 0,0 if it is free."
            self._stop(MAX_COST, f"--max-cost cannot be kept, since {model} has no price. {advice}")
        elif spent.left_out and spent.left_out not in self._warned:
            self._warned.add(spent.left_out)
            self._put(notice(f"--max-cost counts too little for {model}: its price leaves out {spent.left_out}."))

    def _set_paused(self, paused: bool) -> None:
        self._paused, self._passes = paused, 0
        self.on_pause(paused)

    def _ask(self, name: str, ticket: Ticket, why: str, can_ask: bool) -> None:
        if can_ask:
            self._question = self._question or (name, ticket, why)
        else:
            self._stop(name, why)

    def _stop(self, name: str, why: str) -> None:
        if not self._refusing_because:
            self.stopped_by, self._refusing_because, self._question = name, why, None
            self.on_stop()

    def _hold(self, ticket: Ticket, reason: str, miss: Miss | None = None) -> None:
        if ticket.held_for == reason:
            return
        ticket.held_for = reason
        about = HeldMetadata(request_id=ticket.request.id, held_for=reason)
        if miss:
            about |= HeldMetadata(difference=miss.difference, can_reuse=miss.can_reuse)
        self._put(StreamEvent(StreamEventType.REQUEST_HELD, self._clock(), miss.diff if miss else None, metadata=about))

    def _release(self, ticket: Ticket, outcome: str, reply: GivenReply | None, saved_usd: float | None = None) -> None:
        self._waiting.pop(ticket, None)
        ticket.outcome = outcome
        if ticket.held_for or outcome != SENT:
            about = ReleasedMetadata(request_id=ticket.request.id, outcome=outcome)
            if saved_usd is not None:
                about["saved_usd"] = saved_usd
            self._put(StreamEvent(StreamEventType.REQUEST_RELEASED, self._clock(), metadata=about))
        if ticket.answer:
            ticket.answer(reply)

    def _state(self) -> tuple[str | None, GateMetadata]:
        state = GateMetadata(limits=self._limits.as_fields(), paused=self._paused, replaying=bool(self.settings.replay))
        if self.stopped_by:
            return self._refusing_because, state | GateMetadata(stopped_by=self.stopped_by, paused=False)
        if self._question is None:
            return None, state
        name, ticket, why = self._question
        raise_to = None if name == REPLAY_MISS else self._limits.offer(name)
        return why, state | GateMetadata(asking=name, request_id=ticket.request.id, raise_to=raise_to)
