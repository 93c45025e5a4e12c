"""Finding the recorded reply to each request. A request matches by its content, and each reply is given once."""

import json
from collections import defaultdict, deque
from collections.abc import Hashable, Mapping
from itertools import islice
from typing import Literal, Protocol

from toolwatch.gate.policy import GatedRequest, Miss, Replayed
from toolwatch.masking.masker import Masker
from toolwatch.protocol.events import StreamEvent, notice
from toolwatch.protocol.http_steps import GivenReply
from toolwatch.sources.model_apis.apis import APIS
from toolwatch.sources.replay.bodies import UnsetVariable, restore
from toolwatch.sources.replay.difference import MissedRequest
from toolwatch.sources.replay.digests import Digester, Digests
from toolwatch.sources.replay.keeper import UNANSWERED
from toolwatch.sources.replay.provider_keys import STAND_IN
from toolwatch.sources.replay.recorded import RecordedExchange, Recording

_MOST_COMPARED = 200
_NO_WAIT = {"retry-after-ms": "1", "retry-after": "0"}  # The SDKs take 0 ms to mean that the server did not say.
_PAST_THE_END = json.dumps(
    {"type": "error", "error": {"message": "toolwatch: the recorded run read no further in this reply"}}
)
_STORED_RESPONSE = ("previous_response_id", "previous_interaction_id")


class RunInput(Protocol):
    """What a replay needs of the run. `EventIntake` provides it."""

    masker: Masker
    environment: dict[str, str]

    def put(self, event: StreamEvent) -> None: ...


class Replay:
    """The gate's `ReplayPolicy`."""

    _run: RunInput

    def __init__(self, recording: Recording, live_from: int | None, placeholders: Mapping[str, str]) -> None:
        self.placeholders = placeholders
        """Variables to add to the program's environment."""
        self._recording, self._live_from = recording, live_from
        self._digester = Digester(recording.salt)
        self._index: dict[Hashable, deque[RecordedExchange]] = defaultdict(deque)
        self._accepted: dict[str, str] = {}
        """For a digest whose difference has been accepted by reusing a reply, the recorded one."""
        self._misses_go_live = self._reached_live_from = False
        self._said: set[str] = set()
        for exchange in _worth_replaying(recording.exchanges):
            digests = exchange.digests
            keys: list[Hashable] = [digests.identity, (digests.identity, digests.call_ids)]
            if not exchange.is_poll:
                keys += ("step", digests.step), ("before", digests.before), ("api", exchange.request.start.get("api"))
            for key in keys:
                self._index[key].append(exchange)
        self._conversations = {exchange.digests.messages for exchange in recording.exchanges}

    def connect(self, run: RunInput) -> None:
        self._run = run

    def answer(self, request: GatedRequest) -> Replayed | Miss | None:
        return self._answer(request, reuse=False)

    def decide(self, request: GatedRequest, choice: Literal["live", "reuse"]) -> Replayed | Miss | None:
        """Once the run has gone live, later misses do so too. Requests that match are still replayed."""
        self._misses_go_live |= choice == "live"
        return self._answer(request, reuse=choice == "reuse")

    def _answer(self, request: GatedRequest, reuse: bool) -> Replayed | Miss | None:
        own, fields = self._digester.read(request)
        accepted = self._accepted.get
        digests = own._replace(setup=accepted(own.setup, own.setup), before=accepted(own.before, own.before))
        if exchange := self._equal(own) or self._equal(digests):
            verdict = self._give(exchange, request, own)
        elif self._misses_go_live:
            verdict = None
        else:
            verdict = self._miss(request, own, digests, fields, reuse)
        if isinstance(verdict, Miss):
            return verdict._replace(diff="\n".join(filter(None, [verdict.diff, *self._risks_of_going_live(request)])))
        for risk in self._risks_of_going_live(request) if verdict is None else ():
            if risk not in self._said:
                self._said.add(risk)
                self._run.put(notice(risk))
        return verdict

    def _equal(self, digests: Digests) -> RecordedExchange | None:
        found = self._unused((digests.identity, digests.call_ids), 1) or self._unused(digests.identity, 1)
        return found[0] if found else None

    def _unused(self, key: Hashable, most: int = _MOST_COMPARED) -> list[RecordedExchange]:
        waiting = self._index.get(key) or deque()
        while waiting and waiting[0].used:
            waiting.popleft()
        return list(islice((exchange for exchange in waiting if not exchange.used), most))

    def _give(self, exchange: RecordedExchange, request: GatedRequest, own: Digests) -> Replayed | Miss | None:
        if self._is_past_live_from(exchange):
            exchange.used = self._reached_live_from = True
            return None
        reply = self._reply(exchange, request)
        if isinstance(reply, str):
            exchange.used = self._misses_go_live
            return None if self._misses_go_live else Miss(reply)
        exchange.used = True
        recorded = exchange.digests
        if reused := own.identity != recorded.identity:
            self._accepted |= {own.setup: recorded.setup, own.messages: recorded.messages}
        return Replayed(reply, exchange.request.cost_usd, reused)

    def _reply(self, exchange: RecordedExchange, request: GatedRequest) -> GivenReply | str:
        """The reply, or why it cannot be given."""
        if exchange.missing:
            return exchange.missing
        stored = exchange.stored
        try:
            body = restore(stored["body"], request, self._recording.tool_lists, self._value_of)
        except UnsetVariable as error:
            return f"its recorded reply held the secret in {error}, which is not set"
        if exchange.unfinished:  # A program that reads on must not take half a reply for a whole one.
            body += f"{_PAST_THE_END}\n" if body.startswith("{") else f"event: error\ndata: {_PAST_THE_END}\n\n"
        status = stored["status"]
        return GivenReply(status=status, headers=stored["headers"] | (_NO_WAIT if status >= 400 else {}), body=body)

    def _miss(
        self, request: GatedRequest, own: Digests, digests: Digests, fields: dict[str, str], reuse: bool
    ) -> Replayed | Miss | None:
        if request.api not in APIS:
            return None if self._reached_live_from else Miss("toolwatch stores no reply to this request")
        candidates = self._unused(("step", digests.step)) or self._unused(("before", digests.before))
        if not candidates and digests.before not in self._conversations and not self._reached_live_from:
            candidates = self._unused(("api", request.api))
        if not candidates:
            if self._live_from:
                self._reached_live_from = True
                return None
            is_repeat = digests.identity in self._index
            return Miss("it is sent more often than it was recorded" if is_repeat else "the recording ends before it")
        missed = MissedRequest(request, self._recording, self._run.masker)

        def closeness(exchange: RecordedExchange) -> tuple[int, ...]:
            setup, before, turn, _, _, ids = (a == b for a, b in zip(digests, exchange.digests, strict=True))
            return before, turn, ids, setup, missed.likeness(exchange)

        closest = max(candidates, key=closeness)
        fits = closest.digests.step == digests.step
        if self._is_past_live_from(closest):
            closest.used, self._reached_live_from = fits, True
            return None
        can_reuse = fits and not isinstance(self._reply(closest, request), str)
        if reuse and can_reuse:
            return self._give(closest, request, own)
        return Miss(*missed.describe(closest, digests, fields), can_reuse)

    def _is_past_live_from(self, exchange: RecordedExchange) -> bool:
        return self._live_from is not None and exchange.request.number >= self._live_from

    def _value_of(self, variable: str) -> str | None:
        value = self._run.environment.get(variable)
        return None if value == STAND_IN else value

    def _risks_of_going_live(self, request: GatedRequest) -> list[str]:
        risks = []
        if any(request.fields.get(name) for name in _STORED_RESPONSE):
            risks.append("A live request continues a response that the provider stored, which may have expired.")
        if request.fields.get("conversation"):
            risks.append("The provider's stored conversation may have expired, and has not heard the replayed turns.")
        if unset := [name for name in self.placeholders if not self._value_of(name)]:
            risks.append(f"A live request may be turned down, since this is not set: {', '.join(unset)}.")
        return risks


def _worth_replaying(exchanges: list[RecordedExchange]) -> list[RecordedExchange]:
    """Without what only made the run wait: polls that found no reply yet, and lost requests that were sent again."""
    last = {exchange.digests.identity: exchange for exchange in exchanges}
    return [
        exchange
        for exchange in exchanges
        if last[exchange.digests.identity].compressed == exchange.compressed
        or not (exchange.is_poll or exchange.missing == UNANSWERED)
    ]
