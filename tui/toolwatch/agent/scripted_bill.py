"""Counting a scripted model's tokens, caching its prompts and charging for them, as a provider would."""

import json
from collections.abc import Iterable, Iterator

from toolwatch.agent.model import Fragment, Message, Piece, Receipt, Text
from toolwatch.values.prefixes import shared_length

_CHARS_PER_TOKEN = 4
_LEAST_CACHED = 1_024
_CACHED_SHARE_OF_PRICE = 0.1


class ScriptedBill:
    def __init__(self, price: tuple[float, float], max_tokens: int | None) -> None:
        self._usd_in, self._usd_out = price
        self._max_tokens = max_tokens
        self._last_prompt = ""

    def counted(self, messages: list[Message], pieces: Iterable[Text | Fragment]) -> Iterator[Piece]:
        """The pieces, and then their `Receipt`. Only text is cut short, never a call."""
        prompt, chars, stop_reason = json.dumps(messages, default=str), 0, "stop"
        for piece in pieces:
            if isinstance(piece, Text) and self._max_tokens and chars >= self._max_tokens * _CHARS_PER_TOKEN:
                stop_reason = "length"
                break
            chars += len(piece.text if isinstance(piece, Text) else f"{piece.name}{piece.arguments}")
            yield piece
        sent, written = len(prompt) // _CHARS_PER_TOKEN, chars // _CHARS_PER_TOKEN
        shared = shared_length(prompt, self._last_prompt) // _CHARS_PER_TOKEN
        cached, self._last_prompt = shared if shared >= _LEAST_CACHED else 0, prompt
        paid = sent - cached + cached * _CACHED_SHARE_OF_PRICE
        usage = {
            "prompt_tokens": sent,
            "prompt_tokens_details": {"cached_tokens": cached},
            "completion_tokens": written,
            "cost": (paid * self._usd_in + written * self._usd_out) / 1e6,
        }
        yield Receipt(stop_reason, usage)
