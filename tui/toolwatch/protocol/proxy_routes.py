"""Which upstream an address of the proxy stands for. The proxy and the probes must agree on it."""

from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

HEARD_HEADER = "x-toolwatch-heard"
"""A probe adds it to a request that it has reported itself. The proxy takes it off, and only forwards that request."""
ANTHROPIC = "https://api.anthropic.com"

Routes = Mapping[str, str]
"""The address of each upstream, by the path that stands for it. That path starts with the run's token."""


def upstream_address(routes: Routes, path: str) -> str | None:
    """Where a request for this path goes. `None` if it lacks the token, or could lead out of its upstream."""
    for prefix, upstream in routes.items():
        rest = path[len(prefix) :]
        if path.startswith(prefix) and rest[:1] in ("", "/") and not _climbs(rest):
            # `@ai-sdk/anthropic` adds the version only if it sees Anthropic's own address.
            lacks_version = upstream == ANTHROPIC and rest.strip("/") and not rest.startswith(("/v1/", "/api/"))
            return f"{upstream}/v1{rest}" if lacks_version else upstream + rest
    return None


def proxy_path(routes: Routes, address: str) -> str | None:
    """The path, with its query, that leads through the proxy to this address."""
    for prefix, upstream in routes.items():
        path = prefix + address.removeprefix(upstream)
        if address.startswith(upstream) and upstream_address(routes, urlsplit(path).path):
            return path
    return None


def _climbs(path: str) -> bool:
    """Some servers decode a path twice, take a backslash for a slash, or ignore what follows a semicolon."""
    segments = unquote(unquote(path)).replace("\\", "/").split("/")
    return any(segment.partition(";")[0] == ".." for segment in segments)
