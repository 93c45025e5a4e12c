"""`socket_streams STREAMS ROUNDS`: streams from OPENAI_BASE_URL, read by a client that no probe hears."""

import asyncio
import json
import os
import sys
from statistics import median
from time import perf_counter
from urllib.parse import urlsplit

from benchmarks.programs import SETTLE_S, leave

STREAMS, ROUNDS = map(int, sys.argv[1:])
TOOL_S = 0.03
TOKENS = 50 if STREAMS > 1 else 1
ADDRESS = urlsplit(os.environ["OPENAI_BASE_URL"])
BODY = json.dumps({"model": "m", "stream": True, "max_tokens": TOKENS, "messages": [{"role": "user", "content": "Go"}]})
HEAD = f"POST {ADDRESS.path}/paced/chat/completions HTTP/1.1\r\nHost: {ADDRESS.netloc}\r\nContent-Length: {len(BODY)}"
first_tokens: list[float] = []
ends: list[float] = []


async def converse() -> None:
    reader, writer = await asyncio.open_connection(ADDRESS.hostname, ADDRESS.port)
    for _ in range(ROUNDS):
        started = perf_counter()
        writer.write(f"{HEAD}\r\n\r\n{BODY}".encode())
        await reader.readuntil(b"word")
        first_tokens.append(perf_counter() - started)
        await reader.readuntil(b"\r\n0\r\n\r\n")
        ends.append(perf_counter() - started)
        await asyncio.sleep(TOOL_S)
    writer.close()


async def main() -> None:
    await asyncio.sleep(SETTLE_S)
    await asyncio.gather(*(converse() for _ in range(STREAMS)))


asyncio.run(main())
leave({"model_request_end": STREAMS * ROUNDS}, first_token_ms=median(first_tokens) * 1000, slowest_ms=max(ends) * 1000)
