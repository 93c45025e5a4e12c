"""Reporting a scripted model's reply as a model request.

There is no HTTP client to listen to, so the reply is reported as a Chat Completions exchange, which the viewer reads
like any other. It has no address and no token counts, and therefore no cost.
"""

import inspect
import json
from collections.abc import Generator, Iterable, Mapping
from typing import Any

from toolwatch.agent.model import Fragment, Message, Piece, Text, Tool
from toolwatch.probe.http.exchange import Exchange

MODEL_NAME = "scripted"


def reported(
    reply: Iterable[Piece], messages: list[Message], tools: Mapping[str, Tool], stream: bool
) -> Generator[Piece, None, None]:
    """The pieces of `reply`, each reported as it passes."""
    offered = [{"function": {"name": name, "description": inspect.getdoc(tool)}} for name, tool in tools.items()]
    request = {"model": MODEL_NAME, "messages": messages, "tools": offered, "stream": stream}
    exchange = Exchange("chat", None, json.dumps(request, default=str).encode())
    try:
        for piece in reply:
            chunk = {"choices": [{"delta": _delta(piece)}]}
            exchange.receive(f"data: {json.dumps(chunk)}\n\n".encode())
            yield piece
    except BaseException as error:
        exchange.fail(error)
        raise
    exchange.receive(b"data: [DONE]\n\n")
    exchange.finish()


def _delta(piece: Piece) -> dict[str, Any]:
    match piece:
        case Text():
            return {"reasoning_content" if piece.reasoning else "content": piece.text}
        case Fragment():
            function = {"name": piece.name, "arguments": piece.arguments}
            return {"tool_calls": [{"index": piece.slot, "id": piece.id, "function": function}]}
    return {}
