"""WebSockets to a model that are opened with websockets, as the SDKs of OpenAI and Google do."""

import sys
from typing import Any

from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.http.model_request import follow_websockets


def attach(hooks: Hooks) -> None:
    def attach_to_protocol(hooks: Hooks) -> None:
        follow_websockets(hooks, sys.modules["websockets.client"].ClientProtocol, "__init__", _url)

    def attach_to_legacy_protocol(hooks: Hooks) -> None:
        follow_websockets(hooks, sys.modules["websockets.legacy.client"].WebSocketClientProtocol, "handshake", _url)

    with hooks.optional() as detail:
        detail.after_import("websockets.client", attach_to_protocol)
    with hooks.optional() as detail:
        detail.after_import("websockets.legacy.client", attach_to_legacy_protocol)


def _url(protocol: object, uri: Any = None, *_: object, wsuri: Any = None, **__: object) -> str:
    uri = uri or wsuri
    return f"{'wss' if uri.secure else 'ws'}://{uri.host}:{uri.port}{uri.path}"
