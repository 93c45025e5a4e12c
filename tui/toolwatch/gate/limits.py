"""The limits of a run, and what it has used of each."""

from collections.abc import Mapping

from toolwatch.gate.forecast import Forecast
from toolwatch.gate.settings import MAX_COST, MAX_REPEATS, MAX_REQUESTS, MAX_TOKENS
from toolwatch.gate.ticket import Spent, Ticket
from toolwatch.protocol.payloads import LimitFields

_USD_DIGITS = 12  # Sums are rounded, so that ten costs of 0.1 reach a limit of 1.


class LimitTracker:
    def __init__(self, limits: Mapping[str, float]) -> None:
        self._first, self._limits = limits, dict(limits)
        self._used: dict[str, float] = {MAX_COST: 0, MAX_TOKENS: 0, MAX_REQUESTS: 0, MAX_REPEATS: 0}
        self._estimated: set[str] = set()
        self._in_flight: set[Ticket] = set()
        self._forecast = Forecast()

    def reached_by(self, ticket: Ticket) -> str | None:
        """The name of a limit that keeps this request from being sent."""
        self._used[MAX_REPEATS] = ticket.repeats
        return next((name for name, limit in self._limits.items() if self._used[name] >= limit), None)

    def could_be_reached(self, now: float) -> bool:
        """Whether the requests in flight could use up the tokens or the dollars that are left."""
        if MAX_TOKENS not in self._limits and MAX_COST not in self._limits:
            return False
        if not any(now < ticket.waited_for_until for ticket in self._in_flight):
            return False
        tokens, usd = map(sum, zip(*map(self._forecast.of, self._in_flight), strict=True))
        more = {MAX_TOKENS: tokens, MAX_COST: usd}
        return any(self._used[name] + more[name] >= self._limits[name] for name in more if name in self._limits)

    def count_sent(self, ticket: Ticket) -> None:
        self._used[MAX_REQUESTS] += 1
        self._in_flight.add(ticket)

    def count_ended(self, ticket: Ticket, spent: Spent | None) -> None:
        self._in_flight.discard(ticket)
        if spent is None:
            return
        self._forecast.learn(ticket.model, spent)
        self._used[MAX_TOKENS] += spent.input_tokens + spent.output_tokens
        self._used[MAX_COST] = round(self._used[MAX_COST] + (spent.usd or 0.0), _USD_DIGITS)
        if spent.tokens_estimated:
            self._estimated.add(MAX_TOKENS)
        if spent.tokens_estimated or spent.left_out or spent.usd is None:
            self._estimated.add(MAX_COST)

    def mark_estimated(self) -> None:
        self._estimated |= {MAX_COST, MAX_TOKENS}

    def offer(self, name: str) -> float:
        """The next multiple of the first limit that leaves room."""
        step = self._first[name]
        return round((round(self._used[name] / step, 6) // 1 + 1) * step, _USD_DIGITS)

    def raise_to(self, name: str, limit: float) -> None:
        self._limits[name] = limit

    def describe(self, name: str) -> str:
        """Such as "--max-requests 5 is reached: 5 requests were sent"."""
        used, limit = self._used[name], self._limits[name]
        about = "about " if name in self._estimated else ""
        how = {
            MAX_COST: f"{about}${used:,.{2 if used >= 0.1 else 4}f} spent",
            MAX_TOKENS: f"{about}{used:,.0f} tokens used",
            MAX_REQUESTS: f"{used:,.0f} sent",
            MAX_REPEATS: f"{used:,.0f} in a row with the tool, arguments and result of an earlier call",
        }
        return f"--{name.replace('_', '-')} {limit:.12g} is reached: {how[name]}."

    def as_fields(self) -> list[LimitFields]:
        return [
            LimitFields(name=name, limit=limit, used=self._used[name], estimated=name in self._estimated)
            for name, limit in self._limits.items()
        ]
