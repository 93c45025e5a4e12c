"""What differs between a request and the recorded one that is closest to it."""

import json
from collections.abc import Iterator, Mapping
from itertools import islice, zip_longest
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from toolwatch.gate.policy import GatedRequest
from toolwatch.masking.masker import Masker
from toolwatch.sources.model_apis.apis import APIS
from toolwatch.sources.model_apis.content import Json, Prompt
from toolwatch.sources.model_apis.sent_messages import bounded
from toolwatch.sources.model_apis.settings import read_settings
from toolwatch.sources.replay.digests import Digests
from toolwatch.sources.replay.recorded import RecordedExchange, Recording
from toolwatch.values.json_data import portable
from toolwatch.values.prefixes import shared_length
from toolwatch.values.text import one_line

_MOST_CHANGES = 3
_CONTEXT_CHARS = 25
_LINE_CHARS = 120
_NOTHING = "(nothing)"
_PROMPT_FIELDS = frozenset({"system messages", "system", "instructions", "systemInstruction", "system_instruction"})
_ROLES = {"user": "the user's message", "assistant": "the model's earlier message", "system": "a system message"}


class Mismatch(NamedTuple):
    subject: str
    recorded: str = ""
    now: str = ""


class MissedRequest:
    """A request that is not in the recording. It is masked before it is compared, since the recording is masked."""

    def __init__(self, request: GatedRequest, recording: Recording, masker: Masker) -> None:
        self._request, self._recording, self._masker = request, recording, masker
        self._prompt: Prompt = APIS[request.api].read_prompt(request.fields, urlsplit(request.url).path)
        self._ending = "".join(_text_of(part) for at in self._places()[-1:] for part in self._message(at)["parts"])

    def likeness(self, exchange: RecordedExchange) -> int:
        """How many characters the last messages of the two share, at their start and at their end."""
        last = (exchange.request.start.get("messages") or [])[-1:]
        ending = "".join(_text_of(part) for item in last for part in item["parts"])
        return shared_length(ending, self._ending) + shared_length(ending[::-1], self._ending[::-1])

    def describe(self, exchange: RecordedExchange, digests: Digests, fields: dict[str, str]) -> tuple[str, str]:
        """What differs in a few words, and the diff."""
        changes = list(self._setup_changes(exchange, fields)) if digests.setup != exchange.digests.setup else []
        if (digests.before, digests.turn) != (exchange.digests.before, exchange.digests.turn):
            found = self._message_changes(exchange, only_last_turn=digests.before == exchange.digests.before)
            changes += list(islice(found, _MOST_CHANGES)) or [
                Mismatch("a part of the messages that is not shown, such as a secret, a file or a stored reply's id")
            ]
        changes = changes[:_MOST_CHANGES]
        lines: list[str] = []
        for change in changes:
            if change.recorded != change.now:
                lines += [f"{change.subject}:"] if len(changes) > 1 else []
                lines += _excerpts(change.recorded, change.now)
        return ", ".join(dict.fromkeys(change.subject for change in changes)), "\n".join(lines)

    def _setup_changes(self, exchange: RecordedExchange, fields: dict[str, str]) -> Iterator[Mismatch]:
        recorded, prompt, mask = exchange.request, self._prompt, self._masker.mask_data
        recorded_fields = self._recording.setups[exchange.digests.setup]
        names = {name for name in fields | recorded_fields if fields.get(name) != recorded_fields.get(name)}
        if (model := recorded.start.get("model")) != prompt.model:
            names -= {"model", "path"}
            yield Mismatch("the model", model or "", mask(prompt.model or ""))
        if names & _PROMPT_FIELDS:
            names -= _PROMPT_FIELDS
            yield Mismatch("the system prompt", recorded.system, mask(portable(prompt.system)))
        then: dict[str, Any] = {tool["name"]: tool for tool in recorded.tools}
        now = {tool["name"]: tool for tool in mask([portable(tool) for tool in prompt.tools])}
        for change in _changed_entries("the tool", then, now):
            names -= {"tools", "toolConfig", "functions"}
            yield change
        settings = mask(read_settings(self._request.fields))
        shown = list(_changed_entries("the setting", recorded.start.get("settings") or {}, settings))
        for name in () if shown else sorted(names):
            yield Mismatch({"path": "the address", "tools": "the tools"}.get(name, f"the setting {name}"))
        yield from shown

    def _message_changes(self, exchange: RecordedExchange, only_last_turn: bool) -> Iterator[Mismatch]:
        recorded: list[Any] = self._recording.messages_of(exchange.request)
        places = self._places()
        if only_last_turn:  # The earlier ones are the same, or their difference has been accepted.
            turn = next((at for at in reversed(places) if self._message(at)["role"] == "assistant"), -1)
            if turn >= 0:
                places = places[turn:]
                ends = (at for at in reversed(range(len(recorded))) if recorded[at]["role"] == "assistant")
                recorded = recorded[next(ends, 0) :]
        if self._prompt.continues:  # The provider has the others.
            recorded = recorded[-len(places) :]
        messages = (message for message in map(self._message, places) if message["parts"])
        names: dict[object, str] = {}
        no_message: Json = {"parts": []}
        for then, now in zip_longest(recorded, messages, fillvalue=no_message):
            for old, new in zip_longest(then["parts"], now["parts"], fillvalue=Json()):
                names |= {part.get("id"): part["name"] for part in (old, new) if part.get("name")}
                if _text_of(old) != _text_of(new):
                    yield Mismatch(
                        _subject(old or new, now.get("role") or then["role"], names), *map(_text_of, (old, new))
                    )

    def _places(self) -> range:
        return range(len(self._prompt.messages.items))

    def _message(self, at: int) -> Json:
        message = self._prompt.messages.read(self._prompt.messages.items[at])
        return {"role": message["role"], "parts": self._masker.mask_data(list(map(bounded, message["parts"])))}


def _changed_entries(kind: str, then: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[Mismatch]:
    for name in {**then, **now}:
        if then.get(name) != now.get(name):
            yield Mismatch(f"{kind} {name}", *(_as_text(side[name]) if name in side else "" for side in (then, now)))


def _subject(part: Mapping[str, Any], role: str, names: dict[object, str]) -> str:
    if part["type"] == "tool_result":
        return f"the result of {names.get(part.get('id'), 'a tool')}"
    return f"the call of {part.get('name')}" if part["type"] == "tool_call" else _ROLES.get(role, "a message")


def _text_of(part: Mapping[str, Any]) -> str:
    for name in ("text", "result", "arguments"):
        if name in part:
            return _as_text(part[name])
    return _as_text(part) if part else ""


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def _excerpts(recorded: str, now: str) -> list[str]:
    """A line of each text, from a little before their first difference to a little after their last."""
    same_start = shared_length(recorded, now)
    same_end = shared_length(recorded[same_start:][::-1], now[same_start:][::-1])
    start = max(same_start - _CONTEXT_CHARS, 0)
    lines = []
    for sign, text in (("-", recorded), ("+", now)):
        end = min(len(text) - same_end + _CONTEXT_CHARS, start + _LINE_CHARS)
        shown = one_line(text[start:end].replace("\n", "\\n"))
        excerpt = f"{'…' if start else ''}{shown}{'…' if end < len(text) else ''}"
        lines.append(f"{sign} {excerpt or _NOTHING}")
    return lines
