"""`gated_request URL`: the time from asking the HTTP client for a request until the client begins to send it."""

import sys
from statistics import median
from time import perf_counter, sleep

import httpx

from benchmarks.programs import SETTLE_S, leave

REQUESTS = 200
TOOL_S = 0.03
waits: list[float] = []


def ask(client: httpx.Client) -> None:
    moments = [perf_counter()]
    body = {"model": "m", "messages": [{"role": "user", "content": "Go."}]}
    trace = {"trace": lambda *_: moments.append(perf_counter())}
    client.post(f"{sys.argv[1]}/agent/chat/completions", json=body, extensions=trace).raise_for_status()
    waits.append(moments[1] - moments[0])


sleep(SETTLE_S)
with httpx.Client() as client:
    for _ in range(REQUESTS):
        ask(client)
        sleep(TOOL_S)
leave({"model_request_end": REQUESTS}, before_sending_ms=median(waits) * 1000)
