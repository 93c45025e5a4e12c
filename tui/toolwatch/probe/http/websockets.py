"""WebSockets to a model that are opened with websockets, as the SDKs of OpenAI and Google do."""

import sys

from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.http.model_request import note_websocket


def attach(hooks: Hooks) -> None:
    def attach_to_protocol(hooks: Hooks) -> None:
        hooks.on(sys.modules["websockets.client"].ClientProtocol, "__init__", before=_note)

    def attach_to_legacy_protocol(hooks: Hooks) -> None:
        hooks.on(sys.modules["websockets.legacy.client"].WebSocketClientProtocol, "handshake", before=_note)

    with hooks.optional() as detail:
        detail.after_import("websockets.client", attach_to_protocol)
    with hooks.optional() as detail:
        detail.after_import("websockets.legacy.client", attach_to_legacy_protocol)


def _note(hooked: Invocation) -> None:
    uri = hooked.get("uri") or hooked["wsuri"]
    note_websocket(f"{'wss' if uri.secure else 'ws'}://{uri.host}:{uri.port}{uri.path}")
