"""Which headers pass through the proxy."""

from collections.abc import Mapping

from toolwatch.protocol.proxy_routes import HEARD_HEADER

_OF_ONE_CONNECTION = frozenset(
    {"connection", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade", "host", "expect", HEARD_HEADER}
)
_OF_ONE_CONNECTION_PREFIXES = ("proxy-", "sec-websocket-")


def forwarded(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    """All but those that concern only the connection that they came on. A name may be there more than once."""
    dropped = _OF_ONE_CONNECTION | {name.strip() for name in headers.get("connection", "").lower().split(",")}
    return [
        (name, value)
        for name, value in headers.items()
        if name.lower() not in dropped and not name.lower().startswith(_OF_ONE_CONNECTION_PREFIXES)
    ]
