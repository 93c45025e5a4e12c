"""Storing each message once. A request repeats the whole conversation, and only what is new goes into its event."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TypeVar, cast

from toolwatch.core.model.last_turn import last_turn_span
from toolwatch.core.model.prompt_size import LARGE_CHARS
from toolwatch.protocol.payloads import MessageFields, PartFields, RequestStartMetadata
from toolwatch.sources.model_apis.content import Message, Part, Prompt, message, text_parts
from toolwatch.sources.model_apis.message_keys import KeyedMessages, MessageKeys, key_of, shared_stretches
from toolwatch.sources.model_apis.parsed_reply import ParsedReply
from toolwatch.values.json_data import length_of, portable, portable_arguments

MAX_KEYS = 50_000
MAX_HELD_KEYS = 1_000_000
MAX_STORED_REPLIES = 500

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(slots=True)
class Sent:
    """What is remembered of a request: keys, and none of its text."""

    request_id: str
    length: int
    """The number of messages in its whole conversation."""
    messages: int
    system: int
    tools: int
    last_message: int | None


class SentMessages:
    """Finds the earlier request that a new one continues. After eviction, messages are stored again in full."""

    def __init__(self) -> None:
        self._lock = threading.RLock()  # A finalizer can end a request while this thread is adding another.
        self._message_keys = MessageKeys()
        self._index: OrderedDict[Hashable, Sent] = OrderedDict()
        self._stored: OrderedDict[str, tuple[Sent, Message]] = OrderedDict()
        self._held: OrderedDict[str, list[int]] = OrderedDict()
        """The message keys of the latest requests, by request id."""
        self._held_count = 0

    def add(self, request_id: str, prompt: Prompt) -> tuple[Sent, RequestStartMetadata]:
        """Remember a request. Returns its record, and the metadata that says what it sent."""
        with self._lock:
            messages = self._message_keys.read(prompt.messages)
            keys = messages.keys
            whole = hash((prompt.continues, *keys))
            sent = Sent(request_id, len(keys), whole, key_of(prompt.system), key_of(prompt.tools), _last(keys))
            previous: Sent | None
            if previous := self._index.pop(("failed", whole), None):
                sent.length = previous.length
                stretches, new = [(0, 0, previous.length)], []
            elif stored := self._stored.get(prompt.continues or ""):
                previous, reply = stored
                stretches, new = [(0, 0, previous.length)], [reply, *map(messages.at, range(len(keys)))]
                sent.length = previous.length + len(new)
            else:
                previous, stretches, new = self._compare_with_earlier(sent, messages)
                previous = previous or self._same_setup(sent, prompt)
            if not prompt.continues:
                self._remember(("sent", whole), sent)
                self._hold(request_id, keys)
        same_system = previous.system == sent.system if previous else not prompt.system
        same_tools = previous.tools == sent.tools if previous else not prompt.tools
        kept = stretches.pop(0)[2] if stretches and stretches[0][:2] == (0, 0) else 0
        return sent, RequestStartMetadata(
            previous_id=previous.request_id if previous else None,
            kept=kept or None,
            reused=[{"at": at, "previous_at": there, "count": count} for at, there, count in stretches] or None,
            messages=_for_event(new),
            system=None if same_system else portable(prompt.system),
            tools=None if same_tools else [portable(tool) for tool in prompt.tools],
            system_chars=None if same_system else _if_large(len(prompt.system)),
            tools_chars=None if same_tools else _if_large(sum(map(length_of, prompt.tools))),
        )

    def answered(self, sent: Sent, reply: ParsedReply) -> None:
        calls = [bounded(call.as_part()) for call in reply.calls]
        with self._lock:
            if calls:
                self._remember(("asked", sent.messages, _call_key(calls[0])), sent)
                self._remember(("asked after", sent.last_message, _call_key(calls[0])), sent)
            for id in reply.stored_as:
                said = message("assistant", text_parts(portable(reply.text)) + calls)
                _put_bounded(self._stored, id, (sent, said), MAX_STORED_REPLIES)

    def failed(self, sent: Sent) -> None:
        """The same messages, if they come again, are a retry."""
        with self._lock:
            self._remember(("failed", sent.messages), sent)

    def _compare_with_earlier(
        self, sent: Sent, messages: KeyedMessages
    ) -> tuple[Sent | None, list[tuple[int, int, int]], list[Message]]:
        """The request that shares the most messages, the stretches that it shares, and the other messages.

        The model's last turn and what follows it always count as new, even if a conversation has gone the same way
        before: tool rows are inferred from them.
        """
        keys, last_turn = messages.keys, _start_of_last_turn(messages)
        older = keys[:last_turn]
        previous, stretches, most = None, [], 0
        for candidate in self._candidates(messages, older):
            shared = shared_stretches(older, self._held.get(candidate.request_id, []))
            if (count := sum(stretch[2] for stretch in shared)) > most:
                previous, stretches, most = candidate, shared, count
            if most == len(older):
                break
        new_places: list[int] = []
        end = 0
        for at, _, count in [*stretches, (len(keys), 0, 0)]:
            new_places += range(end, at)
            end = at + count
        for key in (*map(keys.__getitem__, new_places), *older[-1:]):
            self._remember(("holds", key), sent)
        return previous, stretches, list(map(messages.at, new_places))

    def _candidates(self, messages: KeyedMessages, older: list[int]) -> list[Sent]:
        """The likeliest first. Conversations that were the same so far differ in the call that each was asked for."""
        turn = map(messages.at, range(len(older), len(messages.keys)))
        call = next((part for item in turn for part in item["parts"] if part["type"] == "tool_call"), None)
        call_key, so_far = call and _call_key(bounded(call)), hash((None, *older))
        clues: list[Hashable] = [("asked", so_far, call_key), ("asked after", _last(older), call_key), ("sent", so_far)]
        clues += [("holds", key) for key in (*older[:-4:-1], *older[:3])]
        return list({found.request_id: found for found in map(self._index.get, clues) if found}.values())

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

    def _hold(self, request_id: str, keys: list[int]) -> None:
        self._held[request_id] = keys
        self._held_count += len(keys)
        while self._held_count > MAX_HELD_KEYS or len(self._held) > MAX_KEYS:
            self._held_count -= len(self._held.popitem(last=False)[1])


def bounded(part: Part) -> Part:
    """A part with its values cut to the size that an event may have, and a call's JSON text parsed."""
    if part["type"] == "tool_call":
        return part | {"arguments": portable_arguments(part["arguments"])}
    return {name: portable(value) for name, value in part.items()}


def _for_event(messages: list[Message]) -> list[MessageFields]:
    """Most APIs give a result only its call's id, so it gets its name here."""
    parts = (part for item in messages for part in item["parts"])
    names = {part["id"]: part["name"] for part in parts if part["type"] == "tool_call" and "id" in part}

    def named(part: Part) -> Part:
        return {"name": names[part["id"]]} | part if part["type"] == "tool_result" and part.get("id") in names else part

    return [
        {"role": item["role"], "parts": [cast(PartFields, _measured(named(part))) for part in item["parts"]]}
        for item in messages
    ]


def _measured(part: Part) -> Part:
    """A bounded part. A large one says how large it was."""
    chars = _if_large(length_of(part.get("text") or part.get("result") or part.get("arguments")))
    return bounded(part) | ({"chars": chars} if chars else {})


def _if_large(chars: int) -> int | None:
    return chars if chars >= LARGE_CHARS else None


def _start_of_last_turn(messages: KeyedMessages) -> int:
    """Where the last run of assistant messages begins. If there is none, the last message's place."""
    start, end = last_turn_span(len(messages.keys), lambda at: messages.at(at)["role"])
    return start if end else max(len(messages.keys) - 1, 0)


def _last(keys: list[int]) -> int | None:
    return keys[-1] if keys else None


def _call_key(call: Part) -> int:
    return key_of([call.get("id"), call["name"], call["arguments"]])


def _put_bounded(table: OrderedDict[Key, Value], key: Key, value: Value, limit: int) -> None:
    table[key] = value
    table.move_to_end(key)
    if len(table) > limit:
        table.popitem(last=False)
