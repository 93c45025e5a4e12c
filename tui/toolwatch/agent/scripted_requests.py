"""Reporting a scripted model's reply as a model request, which passes the gate like any other.

There is no HTTP client to listen to, so the reply is reported as a Chat Completions exchange. It has no address, and
has token counts and a cost only if its last piece is a `Receipt`.
"""

import inspect
import json
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any

from toolwatch.agent.model import Fragment, Message, Piece, Receipt, Text, Tool
from toolwatch.probe.http.exchange import Exchange
from toolwatch.protocol.http_steps import GivenReply
from toolwatch.protocol.scripted import SCRIPTED_MODEL


def reported(
    reply: Iterable[Piece], messages: list[Message], tools: Mapping[str, Tool], stream: bool
) -> Generator[Piece, None, None]:
    """The pieces of `reply`, each reported as it passes. Raises `ConnectionRefusedError` if the gate refuses."""
    offered = [{"function": {"name": name, "description": inspect.getdoc(tool)}} for name, tool in tools.items()]
    request = {"model": SCRIPTED_MODEL, "messages": messages, "tools": offered, "stream": stream}
    exchange = Exchange("chat", None, json.dumps(request, default=str).encode())
    try:
        if given := exchange.verdict_wait and exchange.verdict_wait.wait():
            yield from _in_place_of_reply(exchange, given)
            return
        exchange.respond(200, {"content-type": "text/event-stream"})
        for piece in reply:
            exchange.receive(f"data: {json.dumps(_chunk(piece))}\n\n".encode())
            yield piece
    except BaseException as error:
        exchange.fail(error)
        raise
    exchange.receive(b"data: [DONE]\n\n")
    exchange.finish()


def _in_place_of_reply(exchange: Exchange, given: GivenReply) -> Iterator[Piece]:
    """The gate gives a refusal, or the chunks that `reported` wrote in an earlier run."""
    body = given["body"].encode("latin-1")
    exchange.respond(given["status"], given["headers"])
    exchange.receive(body)
    exchange.finish()
    if given["status"] >= 400:
        raise ConnectionRefusedError(json.loads(body)["message"])
    for line in body.splitlines():
        if line.startswith(b"data: {"):
            delta = json.loads(line.removeprefix(b"data: "))["choices"][0]["delta"]
            if text := delta.get("content"):
                yield Text(text)
            for call in delta.get("tool_calls", ()):
                yield Fragment(call["index"], call["id"], call["function"]["name"], call["function"]["arguments"])


def _chunk(piece: Piece) -> dict[str, Any]:
    if isinstance(piece, Receipt):
        return {"choices": [{"delta": {}, "finish_reason": piece.stop_reason}], "usage": piece.usage}
    return {"choices": [{"delta": _delta(piece)}]}


def _delta(piece: Piece) -> dict[str, Any]:
    match piece:
        case Text():
            return {"reasoning_content" if piece.reasoning else "content": piece.text}
        case Fragment():
            function = {"name": piece.name, "arguments": piece.arguments}
            return {"tool_calls": [{"index": piece.slot, "id": piece.id, "function": function}]}
    return {}
