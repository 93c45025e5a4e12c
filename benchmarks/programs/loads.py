"""`loads NAME SIZE`: one of the loads below. Each returns the work that the recording must hold."""

import asyncio
import sys
from contextlib import suppress

from benchmarks.programs import leave
from toolwatch import emit_tool_progress, tool_call, tracked

Work = dict[str, int]


def calls(count: int) -> Work:
    """Ten events a call."""
    for number in range(count):
        with tool_call("index", {"page": number}) as call:
            for step in range(1, 9):
                emit_tool_progress(f"read part {step} of page {number}", progress=step / 8)
            call.result = f"{number} words"
    return {"tool_call_result": count, "lines": 8 * count}


def largest_values(count: int) -> Work:
    for number in range(count):
        words = f"value {number} " * 30_000
        with suppress(ValueError), tool_call("convert", {"text": words}) as call:
            for _ in range(5):
                print(words[:10_000])
            call.result = words
            if number % 2:
                raise ValueError(words)
    return {"tool_call_start": count}


def unfinished_line(writes: int) -> Work:
    with tool_call("dots"):
        for _ in range(writes):
            print(".", end="", flush=True)
    return {"lines": 1}


def concurrent_calls(count: int) -> Work:
    @tracked
    async def job(number: int, everyone: asyncio.Barrier) -> None:
        await everyone.wait()
        emit_tool_progress("half way", progress=0.5)
        await asyncio.sleep(1)

    async def main() -> None:
        everyone = asyncio.Barrier(count)
        await asyncio.gather(*(job(number, everyone) for number in range(count)))

    asyncio.run(main())
    return {"tool_call_result": count}


def small_dicts(count: int) -> Work:
    for number in range(count):
        tracked(list)([{"id": row, "page": number} for row in range(200)])
    return {"tool_call_result": count}


def long_errors(count: int) -> Work:
    for number in range(count):
        with suppress(ValueError), tool_call("parse", {"page": number}):
            raise ValueError(f"bad row {number:11}\n" * 1_000)
    return {"error": count}


def deep_errors(levels: int) -> Work:
    @tracked
    def descend(left: int) -> float:
        return descend(left - 1) if left else 1 / 0

    for _ in range(20):
        with suppress(ZeroDivisionError):
            descend(levels - 1)
    return {"error": 20 * levels}


def long_line(megabytes: int) -> Work:
    with tool_call("dump"):
        print("x " * (megabytes * 500_000))
    return {"tool_call_result": 1}


leave(globals()[sys.argv[1]](int(sys.argv[2])))
