"""Reading the HTTP response to one request, and deciding how the request ended."""

import json
import time
from contextlib import suppress
from http import HTTPStatus

from toolwatch.gate.policy import FinishedExchange, GatedRequest
from toolwatch.protocol.events import logger, payload
from toolwatch.protocol.payloads import AskedCallFields, RequestEndMetadata
from toolwatch.sources.model_apis.content import Json, count, objects, string, without_unknown
from toolwatch.sources.model_apis.framing import MAX_DOCUMENT_BYTES, Framer, TooLarge
from toolwatch.sources.model_apis.parsed_reply import DeltaKind, ParsedReply, error_message
from toolwatch.sources.model_apis.sent_messages import bounded
from toolwatch.sources.pricing.usage import BilledUsage
from toolwatch.values.json_data import as_number
from toolwatch.values.text import keep_ends

ERROR_CHARS = 4000
CUT_SHORT = "the stream ended before the reply was complete"
_START_BYTES = 200
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class ResponseReader:
    def __init__(self, reply: ParsedReply, json_lines: bool) -> None:
        self.reply = reply
        self._framer = Framer(json_lines=json_lines)
        self._status: int | None = None
        self._retry_after_s: float | None = None
        self._tier_in_header = ""
        self._unreadable = False
        self._too_large = False
        self._start = b""
        """The body's first bytes, to say what came in place of a reply."""
        self._headers: dict[str, str] = {}
        self._body = bytearray()
        self._is_kept_whole = True

    @property
    def is_accepted(self) -> bool:
        return self._status is not None and self._status < 300

    @property
    def billed_usage(self) -> BilledUsage:
        """Gemini's header names the tier that served the request, which may be lower than the one asked for."""
        usage = self.reply.usage if self.reply.finished else BilledUsage()
        if self._tier_in_header:
            usage.tier["service_tier"] = self._tier_in_header
        return usage

    def read_head(self, details: Json) -> None:
        self._status = count(details.get("status"))
        self._headers = {name: string(value) for name, value in details.items() if name != "status"}
        self._retry_after_s = _retry_after(details)
        self._tier_in_header = string(details.get("x-gemini-service-tier")).lower()
        if self._refused:
            self._framer = Framer(whole=True)

    def read_body(self, chunk: bytes) -> None:
        self._is_kept_whole &= len(self._body) + len(chunk) <= MAX_DOCUMENT_BYTES
        if self._is_kept_whole:
            self._body += chunk
        if self._too_large:
            return
        if len(self._start) < _START_BYTES:
            self._start = (self._start + chunk).lstrip()[:_START_BYTES]
        try:
            documents = self._framer.feed(chunk)
        except TooLarge:
            self._too_large = self._unreadable = True
            self._framer = Framer()
            return
        for document in documents:
            if not self.reply.over and not self._read_document(document):
                self._unreadable = True

    def take_deltas(self) -> list[tuple[DeltaKind, str]]:
        """What was said since the last time. A reply that came whole has one piece of reasoning and one of text."""
        deltas = self.reply.take_deltas()
        if self._framer.is_stream:
            return deltas
        kinds: tuple[DeltaKind, ...] = ("reasoning", "text")
        joined = [(kind, "".join(text for said, text in deltas if said == kind)) for kind in kinds]
        return [(kind, text) for kind, text in joined if text]

    def read_rest(self) -> None:
        """The body has ended, perhaps in the middle of a document."""
        for document in [] if self.reply.over else self._framer.rest():
            if not self._read_document(document) and self._refused:
                self.reply.error = _plain_error(document)

    def end(self, how: Json) -> tuple[str | None, RequestEndMetadata]:
        """The request's error, and the metadata of its end. `how` is the details of the exchange's last step."""
        reply = self.reply
        error = reply.error or string(how.get("error")) or None
        interrupted = reply.stop_reason == "cancelled"
        if self._refused:  # What became of the error's own body matters less than its status.
            error = reply.error or _PHRASES.get(self._status or 0, f"HTTP status {self._status}")
        elif self._status and self._status >= 300:
            error, interrupted = "redirected", True
        elif not (error or reply.finished):
            if how.get("closed") and not self._too_large:
                interrupted = True
            else:
                error = self._what_came_instead()
        metadata = RequestEndMetadata(
            status=self._status,
            model=reply.model,
            response_id=reply.id,
            stop_reason=reply.stop_reason,
            truncated=reply.truncated or None,
            retry_after_s=self._retry_after_s if error else None,
            interrupted=interrupted or None,
            unreadable=self._unreadable or None,
        )
        if reply.finished:  # Until then, calls are half written and token counts are not final.
            usage = reply.usage
            calls = [] if error else [bounded(call.as_part()) for call in reply.calls]
            asked = [
                AskedCallFields(id=call.get("id"), name=call["name"], arguments=call["arguments"]) for call in calls
            ]
            metadata |= RequestEndMetadata(
                calls=list(map(without_unknown, asked)) or None,
                input_tokens=usage.input_tokens,
                cached_tokens=usage.cached_tokens,
                output_tokens=usage.output_tokens,
            )
        return error and keep_ends(error, ERROR_CHARS), without_unknown(metadata)

    def as_exchange(self, request: GatedRequest, how: Json, replayed: bool) -> FinishedExchange:
        error = string(how.get("error")) or None if self._is_kept_whole else "the reply was too large to keep"
        closed = bool(how.get("closed")) and not (self.reply.over or self.reply.finished)
        return FinishedExchange(request, self._status, self._headers, bytes(self._body), error, closed, replayed)

    def _what_came_instead(self) -> str:
        """The error of a request that has a good status and no finished reply."""
        start = self._start.decode(errors="replace")
        if self._too_large:
            return f"the reply is over {MAX_DOCUMENT_BYTES >> 20} MiB, too large for toolwatch to read"
        if self._framer.is_stream and self.reply.begun:
            return CUT_SHORT
        if not start:
            return "the reply was empty"
        if start.startswith("<"):
            return "the server sent a web page in place of a reply"
        return f"the reply was incomplete or not the API's: {start!r}"

    @property
    def _refused(self) -> bool:
        return self._status is not None and self._status >= 400

    def _read_document(self, document: bytes) -> bool:
        """Returns whether it could be understood."""
        reply = self.reply
        if document == b"[DONE]":
            reply.finished, reply.over = reply.begun, True
            return True
        try:
            data = json.loads(document.decode(errors="replace"))
            # Gemini streams one long array unless it is asked for events, and wraps some errors in one.
            for item in objects(data) or [payload(data)]:
                if self._refused or _is_error(item):
                    self._read_error(item)
                    break
                reply.read(item)
        except Exception:
            logger.debug("A model's reply could not be read", exc_info=True)
            return False
        return True

    def _read_error(self, data: Json) -> None:
        self.reply.error = error_message(data) if data else None
        self.reply.over = True
        for detail in objects(payload(data.get("error")).get("details")):  # Gemini gives the wait here.
            if self._retry_after_s is None:
                self._retry_after_s = _seconds(string(detail.get("retryDelay")).removesuffix("s"))


def _is_error(data: Json) -> bool:
    """A failed response of the Responses API also has an `error`, beside what it wrote and what that used."""
    kinds = data.get("type"), data.get("object"), data.get("event_type")
    return "error" in kinds or bool(data.get("error") and "output" not in data)


def _plain_error(body: bytes) -> str | None:
    """An error that is not JSON. A proxy's web page says no more than its status."""
    text = body.decode(errors="replace").strip()
    return text if not text.startswith(("<", "{")) and "\ufffd" not in text else None


def _retry_after(headers: Json) -> float | None:
    if (milliseconds := _seconds(string(headers.get("retry-after-ms")))) is not None:
        return milliseconds / 1000
    given = string(headers.get("retry-after"))
    if given.endswith("GMT"):
        from email.utils import parsedate_to_datetime  # Slow to import, and a date is rare here.

        with suppress(ValueError, OverflowError):
            return max(parsedate_to_datetime(given).timestamp() - time.time(), 0.0)
    return _seconds(given)


def _seconds(text: str) -> float | None:
    try:
        number = as_number(float(text))
    except ValueError:
        return None
    return number if number is not None and number >= 0 else None
