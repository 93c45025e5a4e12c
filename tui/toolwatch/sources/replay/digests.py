"""Salted digests of what a request asks. They are taken before masking, and tell which requests are the same."""

import json
from hashlib import blake2b
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from toolwatch.core.model.last_turn import last_turn_span
from toolwatch.gate.policy import GatedRequest
from toolwatch.sources.model_apis.apis import APIS
from toolwatch.sources.model_apis.request_body import UnparsedList, parse_json
from toolwatch.values.json_data import canonical_json

_MOST_KNOWN = 200_000
_DIGEST_CHARS = 16
_MAY_BE_REWRITTEN = 8  # A cache marker moves on from one of the last messages with each request.
_PROMPT_FIELDS = ("input", "prompt", "content", "requests")
_STORED_CONVERSATION = ("previous_response_id", "previous_interaction_id", "conversation")
_LABELS = ("prompt_cache_key", "safety_identifier", "user", "metadata")
"""The model never sees these, and frameworks fill them with ids of their own."""
_CALL_IDS = frozenset({"tool_call_id", "call_id", "tool_use_id", "toolUseId"})
_TOOL_DATA = frozenset({"arguments", "args", "input", "response", "output", "result", "json"})


class Digests(NamedTuple):
    """A request's last turn is the model's latest messages and all that follows them."""

    setup: str
    """Of the address's path, the model, the system prompt, the tools and the settings."""
    before: str
    """Of the messages before the last turn."""
    turn: str
    """Of the last turn."""
    messages: str
    """Of all messages. It is the `before` of the conversation's next request."""
    step: str
    """Of the API, the number of messages and what the model said last. A reply can be reused if this is equal."""
    call_ids: str
    """Of those in the last turn. A framework may have made them up, so they only break ties between equal requests."""

    @property
    def identity(self) -> tuple[str, str, str]:
        """Two requests are the same if this is equal."""
        return self.setup, self.before, self.turn


class _Message(NamedTuple):
    digest: str
    role: str
    call_ids: list[str]


class Digester:
    """It parses a message only the first time that it is sent."""

    def __init__(self, salt: str) -> None:
        self._salt = salt.encode()
        self._known: dict[int, _Message] = {}
        self._latest: tuple[list[Any], list[_Message], str] = [], [], ""

    def read(self, request: GatedRequest) -> tuple[Digests, dict[str, str]]:
        """Also returns the digest of each field that is part of the setup."""
        fields = {name: value for name, value in request.fields.items() if name not in _LABELS}
        messages, digests = self._messages(_take_messages(request.api, fields))
        stored = [fields.pop(name, None) for name in _STORED_CONVERSATION]
        start = next((at for at, item in enumerate(messages) if item.role != "system"), len(messages))
        fields["system messages"] = [item.digest for item in messages[:start]]
        fields["path"] = path = urlsplit(request.url).path
        setup = {name: self._of(value) for name, value in fields.items()}

        turn_at = max(last_turn_span(len(messages), lambda at: messages[at].role)[0], start)
        turn = messages[turn_at:]
        before, in_turn = digests[start * _DIGEST_CHARS : turn_at * _DIGEST_CHARS], digests[turn_at * _DIGEST_CHARS :]
        ids = [id for item in turn for id in item.call_ids]
        numbers = {id: number for number, id in enumerate(dict.fromkeys(ids))}  # Which result belongs to which call.
        said = [item.digest for item in turn if item.role == "assistant"]
        delivery = [request.api, bool(fields.get("stream")), "stream" in path.rpartition("/")[2]]
        return Digests(
            setup=self._of(setup),
            before=self._of_text(before),
            turn=self._of([stored, in_turn, [numbers[id] for id in ids]]),
            messages=self._of_text(before + in_turn),
            step=self._of([delivery, stored, len(messages) - start, said]),
            call_ids=self._of(ids),
        ), setup

    def _messages(self, items: list[Any]) -> tuple[list[_Message], str]:
        """Also returns their digests, joined."""
        if len(self._known) > _MOST_KNOWN:
            self._known.clear()
        latest_items, latest, latest_digests = self._latest
        shared = max(len(latest) - _MAY_BE_REWRITTEN, 0)
        if items[:shared] != latest_items[:shared]:
            shared = 0
        new = [self._message(bytes(item)) for item in items[shared:]]
        messages = latest[:shared] + new
        digests = latest_digests[: shared * _DIGEST_CHARS] + "".join(item.digest for item in new)
        self._latest = items, messages, digests
        return messages, digests

    def _message(self, text: bytes) -> _Message:
        if (key := hash(text)) not in self._known:
            data, ids = parse_json(text), list[str]()
            self._known[key] = _Message(self._of(_without_call_ids(data, ids)), _role_of(data), ids)
        return self._known[key]

    def _of(self, data: object) -> str:
        return self._of_text(canonical_json(data))

    def _of_text(self, text: str) -> str:
        return blake2b(text.encode(errors="surrogatepass"), digest_size=_DIGEST_CHARS // 2, key=self._salt).hexdigest()


def _take_messages(api: str, fields: dict[str, Any]) -> list[Any]:
    """The JSON text of each message. A prompt that is one text counts as one message."""
    names = (APIS[api].messages_key, *_PROMPT_FIELDS) if api in APIS else ()
    given: Any = next((fields.pop(name) for name in names if name and name in fields), [])
    if isinstance(given, UnparsedList):
        return given
    return [json.dumps(item).encode() for item in (given if isinstance(given, list) else [given])]


def _without_call_ids(data: Any, ids: list[str]) -> Any:
    """A message without the ids of its calls, which are added to `ids`, and without cache markers."""
    if isinstance(data, list):
        return [_without_call_ids(item, ids) for item in data]
    if not isinstance(data, dict):
        return data
    kept = {}
    for name, value in sorted(data.items()):
        if name in _CALL_IDS or (name == "id" and ("name" in data or "function" in data)):
            ids.append(str(value))
        elif name != "cache_control":
            kept[name] = value if name in _TOOL_DATA else _without_call_ids(value, ids)
    return kept


def _role_of(data: object) -> str:
    if not isinstance(data, dict):
        return "user"
    role, kind = data.get("role"), str(data.get("type"))
    if role in ("system", "developer"):
        return "system"
    return "assistant" if role in ("assistant", "model") or kind.endswith(("_call", "reasoning")) else "user"
