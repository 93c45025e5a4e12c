"""What a request in flight could use, judged generously from its size and from its model's earlier replies."""

import math
from dataclasses import dataclass

from toolwatch.gate.ticket import Spent, Ticket

_BYTES_A_TOKEN = 3
_LONG_REPLY_TOKENS = 8_192
_OUTPUT_WEIGHT = 5  # An output token usually costs about five input tokens.


@dataclass
class _Largest:
    input_tokens: int = 0
    output_tokens: int = 0
    usd_a_weighted_token: float = 0.0


class Forecast:
    def __init__(self) -> None:
        self._by_model: dict[str, _Largest] = {}

    def learn(self, model: str, spent: Spent) -> None:
        largest = self._by_model.setdefault(model, _Largest())
        largest.input_tokens = max(largest.input_tokens, spent.input_tokens)
        largest.output_tokens = max(largest.output_tokens, spent.output_tokens)
        rate = (spent.usd or 0.0) / max(spent.input_tokens + _OUTPUT_WEIGHT * spent.output_tokens, 1)
        largest.usd_a_weighted_token = max(largest.usd_a_weighted_token, rate)

    def of(self, ticket: Ticket) -> tuple[float, float]:
        """Tokens and dollars. Until a model has answered once, a request to it could use anything."""
        if (largest := self._by_model.get(ticket.model)) is None:
            return math.inf, math.inf
        given = max(largest.input_tokens, len(ticket.request.body) / _BYTES_A_TOKEN)
        allowed = 0 if ticket.request.api == "embeddings" else ticket.most_output or _LONG_REPLY_TOKENS
        written = max(largest.output_tokens, allowed)
        return given + written, largest.usd_a_weighted_token * (given + _OUTPUT_WEIGHT * written)
