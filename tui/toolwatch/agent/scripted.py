"""A model that says what it was told to."""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from toolwatch.agent.model import Fragment, Message, Piece, Text
from toolwatch.agent.scripted_bill import ScriptedBill
from toolwatch.usage_error import UsageError
from toolwatch.values.text import cut_at_word

Part = str | tuple[str, Mapping[str, Any] | str]
Reply = Part | Iterable[Part]


class ScriptedModel:
    """Gives `replies` in order, from the first at each `Agent.start`. It needs no key and no network.

        ScriptedModel([["Counting.", ("count", {"shelf": "north"})], "All there."])

    A reply is text, a call as `(name, arguments)`, or a list of both; the first one with no call is the answer. It may
    also be a function that makes the reply from the tools' results so far. `delay` is the seconds per streamed word,
    and `latency` the seconds before each reply begins.

    With a made-up `price`, in dollars a million tokens in and out, its requests have token counts and a cost, and a
    streamed text is cut short at `max_tokens`.
    """

    def __init__(
        self,
        replies: Iterable[Reply | Callable[[list[str]], Reply]],
        *,
        delay: float = 0.0,
        latency: float = 0.0,
        price: tuple[float, float] | None = None,
        max_tokens: int | None = None,
    ) -> None:
        listed = [replies] if isinstance(replies, str) else replies
        self._replies = [reply if callable(reply) else _pieces(reply) for reply in listed]
        self._delay = delay
        self._latency = latency
        self._bill = price and ScriptedBill(price, max_tokens)

    def reply(self, messages: list[Message], stream: bool) -> Iterator[Piece]:
        pieces = self._next_reply(messages, stream)
        return self._bill.counted(messages, pieces) if self._bill else pieces

    def _next_reply(self, messages: list[Message], stream: bool) -> Iterator[Text | Fragment]:
        turn = sum(message["role"] == "assistant" for message in messages)
        if turn >= len(self._replies):
            raise UsageError(
                f"ScriptedModel has no reply number {turn + 1}; end its replies with one that is only text"
            )
        reply = self._replies[turn]
        if callable(reply):
            reply = _pieces(reply([message["content"] for message in messages if message["role"] == "tool"]))
        time.sleep(self._latency)
        for piece in reply:
            if stream and isinstance(piece, Text):
                for word in re.findall(r"\S+\s*|\s+", piece.text):
                    yield Text(word)
                    time.sleep(self._delay)
            else:
                yield piece

    def typed(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        return arguments


def _pieces(reply: Reply) -> list[Text | Fragment]:
    match reply:
        case str() | tuple([str(), Mapping() | str()]):
            return [_piece(0, reply)]
        case Iterable() if not isinstance(reply, Mapping):
            return [_piece(slot, part) for slot, part in enumerate(reply)]
    raise _not_a_reply(reply)


def _piece(slot: int, part: object) -> Text | Fragment:
    match part:
        case str():
            return Text(part)
        case (str(name), str(arguments)):
            return Fragment(slot, None, name, arguments)
        case (str(name), Mapping() as arguments):
            try:
                return Fragment(slot, None, name, json.dumps(dict(arguments)))
            except (TypeError, ValueError) as error:
                raise UsageError(f"ScriptedModel needs JSON data as the arguments of {name}: {error}") from None
    raise _not_a_reply(part)


def _not_a_reply(given: object) -> UsageError:
    return UsageError(
        f"ScriptedModel takes text, (name, arguments) or a list of them, not {cut_at_word(repr(given), 60)}"
    )
