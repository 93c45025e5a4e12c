"""What the probe sees of a model request, before the viewer has parsed any of it."""

from typing import Any, Literal, NamedTuple, TypedDict

from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.protocol.payloads import NoticeMetadata
from toolwatch.protocol.plain_json import to_json

REPORTED_HEADERS = ("content-type", "retry-after", "retry-after-ms", "x-gemini-service-tier")


class HttpStep(NamedTuple):
    """One step of an HTTP exchange. They come in the order `request`, `response`, any number of `data`, `end`."""

    kind: Literal["request", "response", "data", "end"]
    exchange: str
    """The exchange's id, unique in its process."""
    time: float
    body: bytes = b""
    details: dict[str, Any] | None = None
    """JSON data, such as the address or the status."""


class GivenReply(TypedDict):
    """What a program is given in place of sending its request."""

    status: int
    headers: dict[str, str]
    body: str
    """Its bytes, as Latin-1 text."""


def unread_notice(subject: str, address: str | None) -> StreamEvent:
    text = f"{subject} to {address} could not be read, so the totals leave out its tokens and cost."
    return StreamEvent(StreamEventType.NOTICE, None, text, metadata=NoticeMetadata(unread_request=True))


def refusal(message: str) -> GivenReply:
    """An error that SDKs do not retry, with the message wherever one of them looks for it."""
    error = {"message": message, "type": "invalid_request_error", "code": 400, "status": "FAILED_PRECONDITION"}
    headers = {"content-type": "application/json", "x-should-retry": "false", "x-amzn-errortype": "ValidationException"}
    body = to_json({"type": "error", "error": error, "message": message})
    return GivenReply(status=400, headers=headers, body=body.encode().decode("latin-1"))
