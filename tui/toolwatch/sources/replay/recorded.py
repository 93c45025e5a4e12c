"""Reading what a replay needs from a recording."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from toolwatch.protocol.checking import checked
from toolwatch.protocol.events import StreamEvent, metadata_of, payload
from toolwatch.protocol.file_formats import RECORDING_FORMAT, RECORDING_VERSION
from toolwatch.protocol.inferred import PROXY_PID
from toolwatch.protocol.payloads import MessageFields, OfferedToolFields, RequestStartMetadata
from toolwatch.sources.replay.digests import Digests
from toolwatch.sources.replay.keeper import UNANSWERED, StoredExchange
from toolwatch.sources.replay.packing import Packer
from toolwatch.values.json_data import as_number

_WANTED = re.compile(rb'"(model_re(quest_start|quest_end|ply)|model_cost|request_released|run_start|run_end|format)"')
_REMEMBERED_CONVERSATIONS = 64


class NotReplayable(Exception):
    """Its text says why, and follows the file's name."""


@dataclass(eq=False, slots=True)
class RecordedRequest:
    """What the recording's ordinary events say of a request. It is masked."""

    number: int
    start: RequestStartMetadata
    previous: "RecordedRequest | None"
    system: str
    tools: list[OfferedToolFields]
    cost_usd: float | None = None


_POLL = RecordedRequest(0, {}, None, "", [])
"""Fetching a reply that is written in the background is no request of its own."""


@dataclass(eq=False, slots=True)
class RecordedExchange:
    request: RecordedRequest
    digests: Digests
    is_poll: bool
    missing: str | None
    unfinished: bool
    compressed: bytes
    used: bool = False

    @property
    def stored(self) -> StoredExchange:
        stored: StoredExchange = json.loads(zlib.decompress(self.compressed))
        return stored


@dataclass
class Recording:
    salt: str = ""
    requests: dict[object, RecordedRequest] = field(default_factory=dict)
    exchanges: list[RecordedExchange] = field(default_factory=list)
    setups: dict[str, dict[str, str]] = field(default_factory=dict)
    """By a setup's digest, the digests of its fields."""
    tool_lists: list[str] = field(default_factory=list)
    key_variables: list[str] = field(default_factory=list)
    _conversations: dict[RecordedRequest, list[MessageFields]] = field(default_factory=dict)

    @property
    def used_proxy(self) -> bool:
        """Whether it has a request that only the proxy heard."""
        return any(request.start.get("pid") == PROXY_PID for request in self.requests.values())

    def messages_of(self, request: RecordedRequest) -> list[MessageFields]:
        """All that it sent. Its event has only those that the request before it did not have."""
        chain = [request]
        while chain[-1] not in self._conversations and chain[-1].previous:
            chain.append(chain[-1].previous)
        messages = self._conversations.pop(chain.pop()) if chain[-1] in self._conversations else []
        for link in reversed(chain):
            earlier, new = messages, list(link.start.get("messages") or ())
            messages = earlier[: link.start.get("kept") or 0]
            for stretch in link.start.get("reused") or ():
                gap = stretch["at"] - len(messages)
                messages += new[:gap] + earlier[stretch["previous_at"] : stretch["previous_at"] + stretch["count"]]
                del new[:gap]
            messages += new
        self._conversations[request] = messages
        if len(self._conversations) > _REMEMBERED_CONVERSATIONS:
            del self._conversations[next(iter(self._conversations))]
        return messages

    def add_start(self, start: RequestStartMetadata) -> None:
        previous, system, tools = self.requests.get(start.get("previous_id")), start.get("system"), start.get("tools")
        if previous:
            system, tools = previous.system if system is None else system, previous.tools if tools is None else tools
        number = len(self.requests) + 1
        self.requests[start.get("request_id")] = RecordedRequest(number, start, previous, system or "", tools or [])

    def add_exchange(self, request_id: str, stored: StoredExchange) -> None:
        digests = Digests(*stored["digests"])
        self.salt = stored.get("salt", self.salt)
        self.tool_lists += stored.pop("tool_lists", [])
        self.key_variables += stored.get("key_variables", [])
        if "fields" in stored:
            self.setups[digests.setup] = stored.pop("fields")
        compressed = zlib.compress(json.dumps(stored).encode(), 1)
        about = stored.get("poll", False), stored.get("missing"), stored.get("unfinished", False)
        request = _POLL if stored.get("poll") else self.requests[request_id]
        self.exchanges.append(RecordedExchange(request, digests, *about, compressed))


def read_recording(lines: Iterable[bytes]) -> Recording:
    """Of a file with several runs, the last. Raises `NotReplayable`."""
    recording: Recording | None = None
    packer, has_ended_request, was_interrupted = Packer(), False, True
    for number, record in _records(lines):
        kind, metadata = record.get("type"), payload(record.get("metadata"))
        is_header = record.get("format") == RECORDING_FORMAT
        if is_header and record.get("version") != RECORDING_VERSION:
            raise NotReplayable("is in a newer format; upgrade toolwatch")
        if is_header or (recording and kind == "run_start"):  # A copy of several runs has only one header.
            recording, packer, has_ended_request, was_interrupted = Recording(), Packer(), False, True
        elif recording is None:
            break
        elif kind == "model_request_start" and (event := checked(StreamEvent(kind, metadata=record.get("metadata")))):
            recording.add_start(metadata_of(event, RequestStartMetadata))
        elif kind == "model_reply":
            try:
                recording.add_exchange(metadata["request_id"], packer.unpack(metadata["packed"]))
            except (ValueError, LookupError, TypeError):
                raise NotReplayable(f"is damaged: the reply in line {number} cannot be unpacked") from None
        elif kind == "run_end":
            was_interrupted = bool(metadata.get("interrupted"))
        elif request := recording.requests.get(str(metadata.get("request_id"))):
            has_ended_request |= kind == "model_request_end" and "status" in metadata
            request.cost_usd = as_number(metadata.get("saved_usd") or metadata.get("cost_usd")) or request.cost_usd
    if recording is None:
        raise NotReplayable("is not a toolwatch recording, or has lost its beginning")
    if not recording.exchanges:
        older = "holds no whole replies: an older toolwatch made it. Record the run again"
        raise NotReplayable(older if has_ended_request else "holds no reply: none came, or an older toolwatch made it")
    for exchange in recording.exchanges:
        if exchange.unfinished and was_interrupted:  # It was not the program that chose to stop reading.
            exchange.missing = UNANSWERED
    recording.exchanges.sort(key=lambda exchange: exchange.request.number)
    return recording


def provider_answered(lines: Iterable[bytes]) -> bool:
    """Whether any request of a recording was answered by a provider, and not by toolwatch."""
    not_sent = set()
    for _, record in _records(lines):
        kind, metadata = record.get("type"), payload(record.get("metadata"))
        request_id = str(metadata.get("request_id"))
        if kind == "request_released" and metadata.get("outcome") != "sent":
            not_sent.add(request_id)
        elif kind == "model_request_end" and "status" in metadata and request_id not in not_sent:
            return True
    return False


def _records(lines: Iterable[bytes]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Those that concern a replay, with their line numbers. A run that was killed may end in half a line."""
    for number, line in enumerate(lines, 1):
        if _WANTED.search(line):
            try:
                yield number, payload(json.loads(line))
            except (ValueError, RecursionError):
                continue
