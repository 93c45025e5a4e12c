"""Passing a WebSocket's messages on, in both directions. They are not read."""

import asyncio

from aiohttp import ClientWebSocketResponse, WSCloseCode, WSMsgType, web

from toolwatch.sources.proxy.unpacking import MAX_BYTES

_Socket = ClientWebSocketResponse | web.WebSocketResponse


async def join(request: web.Request, upstream: ClientWebSocketResponse) -> web.WebSocketResponse:
    program = web.WebSocketResponse(protocols=[upstream.protocol] if upstream.protocol else [], max_msg_size=MAX_BYTES)
    await program.prepare(request)
    await asyncio.gather(_pass_on(program, upstream), _pass_on(upstream, program), return_exceptions=True)
    return program


async def _pass_on(source: _Socket, target: _Socket) -> None:
    while (message := await source.receive()).type in (WSMsgType.TEXT, WSMsgType.BINARY):
        await (target.send_str if message.type is WSMsgType.TEXT else target.send_bytes)(message.data)
    if message.type is WSMsgType.CLOSE:
        await target.close(code=message.data or WSCloseCode.OK, message=(message.extra or "").encode())
    else:
        await target.close(code=WSCloseCode.GOING_AWAY)
