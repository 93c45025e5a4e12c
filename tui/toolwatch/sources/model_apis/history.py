"""Storing a conversation once. Each request repeats the whole history, and only what is new goes into its event."""

import json
import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from hashlib import blake2b
from typing import TypeVar

from toolwatch.core.values import portable, portable_arguments
from toolwatch.sources.model_apis.content import Json, Message, Part, Prompt, known, message, text_parts
from toolwatch.sources.model_apis.reply import Reply

MAX_KEYS = 50_000
MAX_STORED_REPLIES = 500

Key = TypeVar("Key")
Value = TypeVar("Value")
_to_json = json.JSONEncoder(sort_keys=True).encode


@dataclass(slots=True)
class Sent:
    """What is remembered of a request: digests, and none of its text."""

    request_id: str
    length: int
    """The number of messages in its whole conversation."""
    messages: bytes
    system: bytes
    tools: bytes


class History:
    """Finds the earlier request that a new one continues. One that has been forgotten costs space, never truth."""

    def __init__(self) -> None:
        self._lock = threading.RLock()  # A finalizer can end a request while this thread is adding another.
        self._index: OrderedDict[Hashable, Sent] = OrderedDict()
        self._stored: OrderedDict[str, tuple[Sent, Message]] = OrderedDict()

    def add(self, request_id: str, prompt: Prompt) -> tuple[Sent, Json]:
        """Remember a request. Returns its record, and the metadata that says what it sent."""
        messages = prompt.messages
        # `prefixes[n]` stands for the first n messages.
        prefixes = [_digest(prompt.continues)]
        for item in messages:
            prefixes.append(_digest(item, prefixes[-1]))
        sent = Sent(request_id, len(messages), prefixes[-1], _digest(prompt.system), _digest(prompt.tools))
        previous: Sent | None
        with self._lock:
            if previous := self._index.pop(("failed", sent.messages), None):
                kept, new = previous.length, []
                sent.length = kept
            elif stored := self._stored.get(prompt.continues or ""):
                previous, reply = stored
                kept, new = previous.length, [reply, *messages]
                sent.length = kept + len(new)
            else:
                previous, kept = self._continued(messages, prefixes)
                previous = previous or self._same_setup(sent, prompt)
                new = messages[kept:]
            if not prompt.continues:
                for prefix in prefixes[1:]:
                    self._remember(prefix, sent)
        same_system = previous.system == sent.system if previous else not prompt.system
        same_tools = previous.tools == sent.tools if previous else not prompt.tools
        return sent, known(
            previous_id=previous and previous.request_id,
            kept=kept or None,
            messages=[{"role": item["role"], "parts": list(map(bounded, item["parts"]))} for item in new],
            system=None if same_system else portable(prompt.system),
            tools=None if same_tools else [portable(tool) for tool in prompt.tools],
        )

    def answered(self, sent: Sent, reply: Reply) -> None:
        calls = [bounded(call.as_part()) for call in reply.calls]
        with self._lock:
            if calls:
                self._remember((sent.messages, _call_key(calls[0])), sent)
            for id in reply.stored_as:
                said = message("assistant", text_parts(portable(reply.stored_text)) + calls)
                _put_bounded(self._stored, id, (sent, said), MAX_STORED_REPLIES)

    def failed(self, sent: Sent) -> None:
        """The same messages, if they come again, are a retry."""
        with self._lock:
            self._remember(("failed", sent.messages), sent)

    def _continued(self, messages: list[Message], prefixes: list[bytes]) -> tuple[Sent | None, int]:
        """The request that shares the most leading messages, and how many.

        The model's last turn and what follows it always count as new, even if a conversation has gone the same way
        before: tool rows are inferred from them.
        """
        last_turn = _start_of_last_turn(messages)
        calls = (part for item in messages[last_turn:] for part in item["parts"] if part["type"] == "tool_call")
        # Conversations that have been the same so far are told apart by the call that each was answered with.
        call = next(calls, None)
        asker = self._index.get((prefixes[last_turn], _call_key(bounded(call)))) if call else None
        if asker and asker.length == last_turn:
            return asker, last_turn
        for kept in range(last_turn, 0, -1):
            if earlier := self._index.get(prefixes[kept]):
                return earlier, kept
        return None, 0

    def _same_setup(self, sent: Sent, prompt: Prompt) -> Sent | None:
        """For a new conversation, the last one that began with the same system prompt and tools."""
        if not (prompt.system or prompt.tools):
            return None
        key = ("setup", sent.system, sent.tools)
        earlier = self._index.get(key)
        self._remember(key, sent)
        return earlier

    def _remember(self, key: Hashable, sent: Sent) -> None:
        _put_bounded(self._index, key, sent, MAX_KEYS)


def bounded(part: Part) -> Part:
    """A part with its values cut to the size that an event may have, and a call's JSON text parsed."""
    if part["type"] == "tool_call":
        return part | {"arguments": portable_arguments(part["arguments"])}
    return {name: portable(value) for name, value in part.items()}


def _start_of_last_turn(messages: list[Message]) -> int:
    """Where the last run of assistant messages begins; 0 if there is none."""
    at = len(messages)
    while at and messages[at - 1]["role"] != "assistant":
        at -= 1
    while at and messages[at - 1]["role"] == "assistant":
        at -= 1
    return at


def _call_key(call: Part) -> bytes:
    return _digest([call.get("id"), call["name"], call["arguments"]])


def _digest(value: object, after: bytes = b"") -> bytes:
    return blake2b(after + _to_json(value).encode(), digest_size=16).digest()


def _put_bounded(table: OrderedDict[Key, Value], key: Key, value: Value, limit: int) -> None:
    table[key] = value
    table.move_to_end(key)
    if len(table) > limit:
        table.popitem(last=False)
