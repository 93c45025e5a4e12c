"""WebSockets to a model that are opened with websocket-client."""

import sys

from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.http.model_request import follow_websockets


def attach(hooks: Hooks) -> None:
    follow_websockets(hooks, sys.modules["websocket._core"].WebSocket, "connect", lambda socket, url, **_: url)
