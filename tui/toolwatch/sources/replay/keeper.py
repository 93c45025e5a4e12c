"""What a recording stores of each exchange with a model, so that it can be replayed."""

import secrets
from collections.abc import Mapping
from typing import TypedDict

from toolwatch.gate.policy import FinishedExchange
from toolwatch.masking.masker import Masker
from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.protocol.payloads import StoredReplyMetadata
from toolwatch.sources.model_apis.apis import APIS
from toolwatch.sources.model_apis.framing import TooLarge
from toolwatch.sources.replay.bodies import Body, BodyStorer
from toolwatch.sources.replay.digests import Digester
from toolwatch.sources.replay.packing import Packer
from toolwatch.sources.replay.provider_keys import KEY_VARIABLES

UNANSWERED = "its recorded request got no whole reply"
_HELD_A_SECRET = "its recorded reply held a secret, and was not stored"
_UNREADABLE = "its recorded reply was too large or too deeply nested to store"
_REPLAYED_HEADERS = ("content-type", "x-gemini-service-tier")


class StoredExchange(TypedDict, total=False):
    """What a `model_reply` event has packed."""

    digests: list[str]
    poll: bool
    status: int
    headers: dict[str, str]
    body: Body
    unfinished: bool
    """The program stopped reading the stream."""
    missing: str
    """Why there is no body."""

    # Each of the rest is stored only where it is new.
    salt: str
    key_variables: list[str]
    fields: dict[str, str]
    """The digests of the fields of the request's setup."""
    tool_lists: list[str]


class ReplyKeeper:
    """One for a run. Its events must be recorded in the order in which it makes them."""

    def __init__(self, masker: Masker, environment: Mapping[str, str]) -> None:
        self._environment = environment
        salt = secrets.token_hex(16)
        self._digester, self._bodies, self._packer = Digester(salt), BodyStorer(masker), Packer()
        self._first = StoredExchange(salt=salt)
        self._setups: set[str] = set()
        self._key_variables: set[str] = set()

    def event_for(self, exchange: FinishedExchange) -> StreamEvent:
        request = exchange.request
        digests, fields = self._digester.read(request)
        stored = self._first | self._reply_of(exchange) | StoredExchange(digests=list(digests))
        self._first = StoredExchange()
        if request.api == "poll":
            stored["poll"] = True
        if digests.setup not in self._setups:
            self._setups.add(digests.setup)
            stored["fields"] = fields
        if new := {name for name in KEY_VARIABLES - self._key_variables if self._environment.get(name)}:
            self._key_variables |= new
            stored["key_variables"] = sorted(new)
        metadata = StoredReplyMetadata(request_id=request.id, packed=self._packer.pack(stored))
        return StreamEvent(StreamEventType.MODEL_REPLY, None, metadata=metadata)

    def _reply_of(self, exchange: FinishedExchange) -> StoredExchange:
        request, body = exchange.request, exchange.body
        is_events = body.lstrip().startswith((b"data:", b"event:", b":"))
        if exchange.status is None or 300 <= exchange.status < 400 or exchange.error:
            return {"missing": UNANSWERED}
        json_lines = request.api in APIS and APIS[request.api].streams_json_lines and request.fields.get("stream", True)
        if exchange.closed and exchange.status < 300:
            if not (is_events or json_lines):
                return {"missing": UNANSWERED}
            body = _whole_documents(body, (b"\n\n", b"\r\n\r\n") if is_events else (b"\n",))
        stored: StoredExchange
        try:
            kept = self._bodies.store(body, request, bool(json_lines))
        except (TooLarge, RecursionError):
            stored = {"missing": _UNREADABLE}
        else:
            headers = {name: value for name, value in exchange.headers.items() if name in _REPLAYED_HEADERS}
            stored = {"missing": _HELD_A_SECRET}
            if kept is not None:
                stored = {"status": exchange.status, "headers": headers, "body": kept}
        if exchange.closed and exchange.status < 300:
            stored["unfinished"] = True
        if self._bodies.new_tool_lists:
            stored["tool_lists"] = self._bodies.new_tool_lists
        return stored


def _whole_documents(body: bytes, endings: tuple[bytes, ...]) -> bytes:
    return body[: max((body.rfind(ending) + len(ending) for ending in endings if ending in body), default=0)]
