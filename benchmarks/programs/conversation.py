"""`conversation URL TURNS`: a hand-written agent loop, which sends the whole conversation with each request."""

import sys
from time import process_time

import httpx

from benchmarks.programs import leave

url, turns = sys.argv[1], int(sys.argv[2])
messages = [{"role": "user", "content": "Scan everything."}]
with httpx.Client(base_url=url) as client:
    for _ in range(turns):
        reply = client.post("/agent/chat/completions", json={"model": "m", "messages": messages}).json()
        asked = reply["choices"][0]["message"]
        messages += [asked, {"role": "tool", "tool_call_id": asked["tool_calls"][0]["id"], "content": "result " * 10}]
leave({"model_request_end": turns}, cpu_s=process_time())
