"""`langchain_call URL bare|traced`: a small tool, called as a model's tool call is."""

import sys

from langchain_core.tools import tool

from benchmarks.programs import cpu_us_each, leave
from benchmarks.programs.tracing import instrument

CALLS = 4_000
flush = None
if sys.argv[2] == "traced":
    from openinference.instrumentation.langchain import LangChainInstrumentor

    flush = instrument(LangChainInstrumentor(), sys.argv[1])


@tool
def search(query: str, limit: int) -> str:
    """Search the catalogue."""
    return f"{limit} results for {query}"


def call(numbers: range) -> None:
    for number in numbers:
        arguments = {"query": f"item {number}", "limit": 5}
        search.invoke({"type": "tool_call", "id": f"id{number}", "name": "search", "args": arguments})
    if flush:
        flush()


call(range(CALLS, CALLS + 100))
leave({"tool_call_result": CALLS + 100}, cpu_us=cpu_us_each(CALLS, lambda: call(range(CALLS))))
