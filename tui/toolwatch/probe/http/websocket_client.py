"""WebSockets to a model that are opened with websocket-client."""

import sys

from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.http.model_request import note_websocket


def attach(hooks: Hooks) -> None:
    hooks.on(sys.modules["websocket._core"].WebSocket, "connect", before=lambda hooked: note_websocket(hooked["url"]))
