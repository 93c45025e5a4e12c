"""A scripted model that counts tokens, caches prompts and charges, as a provider would."""

import json
import os
from collections.abc import Iterator
from typing import Any

from toolwatch import ScriptedModel
from toolwatch.agent.model import Ending, Message, Piece

_USD_IN, _USD_CACHED, _USD_OUT = 3.0, 0.3, 15.0
PRICE_NOTE = f"The demo's price is made up: ${_USD_IN:g} in and ${_USD_OUT:g} out a million tokens."
_CHARS_PER_TOKEN = 4
_LEAST_CACHED = 1_024


class BilledModel(ScriptedModel):
    """A reply that ends in `…` counts as cut short. From turn `stamps_from` on, the system prompt names the turn."""

    def __init__(self, replies: list[Any], delay: float, latency: float, stamps_from: int | None = None) -> None:
        super().__init__(replies, delay=delay, latency=latency)
        self._stamps_from = stamps_from
        self._last_prompt = ""

    def reply(self, messages: list[Message], stream: bool) -> Iterator[Piece]:
        turn = 1 + sum(message["role"] == "assistant" for message in messages)
        if self._stamps_from is not None and turn >= self._stamps_from:  # Some frameworks do this, and break the cache.
            instructions = messages[0]["content"].rpartition("\n")[2]
            messages[0] = {"role": "system", "content": f"This is step {turn}.\n{instructions}"}
        return self._billed(super().reply(messages, stream), json.dumps(messages))

    def _billed(self, pieces: Iterator[Piece], prompt: str) -> Iterator[Piece]:
        reply = ""
        for piece in pieces:
            reply += "".join(field for field in piece if isinstance(field, str))
            yield piece
        sent, written = len(prompt) // _CHARS_PER_TOKEN, len(reply) // _CHARS_PER_TOKEN + 1
        shared = len(os.path.commonprefix([prompt, self._last_prompt])) // _CHARS_PER_TOKEN  # noqa: RUF071
        cached, self._last_prompt = shared if shared >= _LEAST_CACHED else 0, prompt
        usage = {
            "prompt_tokens": sent,
            "prompt_tokens_details": {"cached_tokens": cached},
            "completion_tokens": written,
            "cost": ((sent - cached) * _USD_IN + cached * _USD_CACHED + written * _USD_OUT) / 1e6,
        }
        yield Ending("length" if reply.endswith("…") else "stop", usage)
