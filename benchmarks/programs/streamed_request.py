"""`streamed_request URL bare|traced REQUESTS CHUNKS`: replies that the `openai` SDK streams."""

import sys

from openai import OpenAI

from benchmarks.programs import cpu_us_each, leave
from benchmarks.programs.tracing import instrument
from benchmarks.server import WORD

url, requests, chunks = sys.argv[1], int(sys.argv[3]), int(sys.argv[4])
flush = None
if sys.argv[2] == "traced":
    from openinference.instrumentation.openai import OpenAIInstrumentor

    flush = instrument(OpenAIInstrumentor(), url)
client = OpenAI(base_url=url, api_key="unused")


def ask(times: int, words: int) -> None:
    for _ in range(times):
        messages = [{"role": "user", "content": "Talk."}]
        reply = client.chat.completions.create(model="m", messages=messages, max_tokens=words, stream=True)
        assert "".join(chunk.choices[0].delta.content or "" for chunk in reply) == WORD * words
    if flush:
        flush()


ask(1, 1)
cpu_us = cpu_us_each(requests, lambda: ask(requests, chunks))
leave({"model_request_end": requests + 1, "characters": len(WORD) * (requests * chunks + 1)}, cpu_us=cpu_us)
