"""The proxy's socket and addresses. They exist before the command starts, and the server that answers loads later."""

import json
import secrets
import socket
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from toolwatch.protocol import environment
from toolwatch.protocol.proxy_routes import ANTHROPIC
from toolwatch.sources.proxy.network_settings import NetworkSettings
from toolwatch.usage_error import UsageError

_LOOPBACK = "127.0.0.1"
_OLLAMA_PORT = 11434
PROVIDERS = {
    "OPENAI_BASE_URL": "https://api.openai.com/v1",
    "ANTHROPIC_BASE_URL": ANTHROPIC,
    "GOOGLE_GEMINI_BASE_URL": "https://generativelanguage.googleapis.com",
    "OLLAMA_HOST": f"http://{_LOOPBACK}:{_OLLAMA_PORT}",
}
# Some libraries read these only if the usual variable is not set. Setting that one would change where they send.
_OTHER_NAMES = {
    "OPENAI_BASE_URL": ("OPENAI_API_BASE",),
    "ANTHROPIC_BASE_URL": ("ANTHROPIC_API_BASE", "ANTHROPIC_API_URL"),
}


class Entrance:
    def __init__(self, variables: Mapping[str, str], in_files: Mapping[str, Path]) -> None:
        """`in_files` names the variables that the program may load from a file. Raises `UsageError`."""
        if find_spec("aiohttp") is None:
            raise UsageError("--proxy needs aiohttp: install toolwatch with its extra, as toolwatch[proxy]")
        self.notices: list[str] = []
        upstreams = {name: _parsed(name, value) for name, value in self._upstreams(variables, in_files).items()}
        self.network = NetworkSettings(variables)
        self.token = secrets.token_hex(16)
        self.listener = socket.create_server((_LOOPBACK, 0), backlog=socket.SOMAXCONN)
        self.host = f"{_LOOPBACK}:{self.listener.getsockname()[1]}"
        self.routes: dict[str, str] = {}
        self.variables = self.network.exempting(_LOOPBACK)
        """What to change in the command's environment."""
        for number, (name, upstream) in enumerate(upstreams.items()):
            # A password, a query and the path stay in the address, so the program treats them as it did before.
            user, at, host = upstream.netloc.rpartition("@")
            path = f"/{self.token}/{number}{upstream.path}"
            self.routes[path.rstrip("/")] = f"{upstream.scheme}://{host}{upstream.path}".rstrip("/")
            self.variables[name] = upstream._replace(scheme="http", netloc=user + at + self.host, path=path).geturl()
        self.variables[environment.PROXY] = json.dumps(self.routes)

    def _upstreams(self, variables: Mapping[str, str], in_files: Mapping[str, Path]) -> dict[str, str]:
        """A provider's own address is taken only if nothing says that the program's key is meant for another."""
        upstreams: dict[str, str] = {}
        for usual, provider in PROVIDERS.items():
            names = usual, *_OTHER_NAMES.get(usual, ())
            if given := {name: value for name in names if (value := variables.get(name, "").strip())}:
                upstreams |= given
            elif name := next((name for name in names if name in in_files), None):
                self.notices.append(
                    f"--proxy leaves {name} alone, since {in_files[name]} sets it. To have those requests come"
                    " through the proxy, export the variable before you start toolwatch."
                )
            else:
                upstreams[usual] = provider
        return upstreams


def _parsed(name: str, value: str) -> SplitResult:
    try:
        if name == "OLLAMA_HOST" and "://" not in value:  # It may be a host alone, or a port alone.
            short = urlsplit(f"http://{_LOOPBACK if value.startswith(':') else ''}{value}")
            value = short._replace(netloc=short.netloc if short.port else f"{short.netloc}:{_OLLAMA_PORT}").geturl()
        address = urlsplit(value)
        if address.scheme in ("http", "https") and address.hostname and address.port != 0:
            return address
    except ValueError:
        pass
    raise UsageError(f"--proxy cannot forward to {name}: its value is no http:// or https:// address")
