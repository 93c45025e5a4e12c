"""What it costs to measure prompts and to look for findings. Ten times the requests should take ten times the CPU."""

from collections.abc import Iterator
from functools import partial
from time import process_time
from typing import Any

from benchmarks.rows import Row, compared, medians
from toolwatch import Run, StreamEvent, StreamEventType, fold
from toolwatch.core.analysis.findings import findings
from toolwatch.core.model.run import UNLIMITED

_REQUESTS = 10_000


def tenfold() -> Iterator[Row]:
    """Each conversation begins with a large result, repeats one call, and then ends."""
    for shape, turns in (("one conversation", _REQUESTS), ("conversations of 10", 10)):
        loads = {"large": _events(_REQUESTS, turns), "small": _events(_REQUESTS // 10, turns)}
        ms = medians({name: partial(_cpu_ms, events) for name, events in loads.items()}, rounds=3)
        measure = f"`fold` and findings: {_REQUESTS:,} requests in {shape}"
        yield compared(measure, ms["large"], "a tenth of that", ms["small"], " ms")


def _cpu_ms(events: list[StreamEvent]) -> float:
    start = process_time()
    found = findings(fold(Run(UNLIMITED), events))
    seconds = process_time() - start
    assert {finding.kind for finding in found} == {"resent_result", "loop"}
    return seconds * 1e3


def _events(requests: int, turns: int) -> list[StreamEvent]:
    events = []
    for number in range(requests):
        turn = number % turns
        sent: dict[str, Any] = {"messages": [{"role": "user", "parts": [{"type": "text", "text": f"Case {number}"}]}]}
        if turn:
            text = "A line of the log. " * 2_000 if turn == 1 else "Nothing new."
            result = {"type": "tool_result", "id": f"c{number - 1}", "result": text}
            messages = [{"role": "assistant", "parts": [_call(number - 1)]}, {"role": "tool", "parts": [result]}]
            sent = {"previous_id": f"r{number - 1}", "kept": 2 * turn - 1, "messages": messages}
        calls = [_call(number)] if turn < turns - 1 else []
        answered = {"calls": calls, "input_tokens": 10_000 + turn if turn else 10, "output_tokens": 10}
        for kind, metadata in (
            (StreamEventType.MODEL_REQUEST_START, sent),
            (StreamEventType.MODEL_REQUEST_END, answered),
        ):
            events.append(StreamEvent(kind, float(number), metadata={"request_id": f"r{number}", **metadata}))
    return events


def _call(number: int) -> dict[str, Any]:
    return {"type": "tool_call", "id": f"c{number}", "name": "read", "arguments": {}}
