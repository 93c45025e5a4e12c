"""What the probe sees of a model request, before the viewer has parsed any of it."""

from typing import Any, Literal, NamedTuple


class HttpStep(NamedTuple):
    """One step of an HTTP exchange. They come in the order `request`, `response`, any number of `data`, `end`."""

    kind: Literal["request", "response", "data", "end"]
    exchange: str
    """The exchange's id, unique in its process."""
    time: float
    body: bytes = b""
    details: dict[str, Any] | None = None
    """JSON data, such as the address or the status."""
