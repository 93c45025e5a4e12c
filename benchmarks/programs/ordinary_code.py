"""`ordinary_code URL`: calls, generators and exceptions between the turns of a loop whose tool is found by name."""

import ast
import inspect
import json
import sys
from contextlib import suppress
from time import sleep, thread_time

import httpx

from benchmarks.programs import SETTLE_S, leave

TURNS = 20
SOURCE = inspect.getsource(inspect)
TOOLS = [{"type": "function", "function": {"name": "scan", "parameters": {"properties": {"n": {"type": "integer"}}}}}]


def scan(n: int) -> int:
    return n


def work() -> float:
    before = thread_time()
    for node in ast.walk(tree := ast.parse(SOURCE)):
        with suppress(AttributeError):
            len(node.id)
    ast.unparse(tree)
    return thread_time() - before


sleep(SETTLE_S)
messages, times = [], []
with httpx.Client(base_url=f"{sys.argv[1]}/agent") as client:
    for _ in range(TURNS):
        reply = client.post("/chat/completions", json={"model": "m", "messages": messages, "tools": TOOLS})
        messages.append(reply.json()["choices"][0]["message"])
        (call,) = messages[-1]["tool_calls"]
        result = scan(**json.loads(call["function"]["arguments"]))
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": str(result)})
        times.append(work())
leave({"tool_call_result": TURNS}, cpu_ms=min(times) * 1000)
