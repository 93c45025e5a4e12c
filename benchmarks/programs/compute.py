"""A CPU-bound tool that emits after each of 2,000 equal steps: `compute LOOPS_PER_STEP`."""

import sys
from time import perf_counter

from benchmarks.programs import leave
from toolwatch import emit_tool_progress, tool_call

STEPS = 2_000


def step(loops: int) -> int:
    total = 0
    for number in range(loops):
        total += number * number % 7
    return total


if __name__ == "__main__":
    with tool_call("compute"):
        start = perf_counter()
        for count in range(1, STEPS + 1):
            emit_tool_progress(f"step {count}: {step(int(sys.argv[1]))}", progress=count / STEPS)
        leave("work", calls=1, events=STEPS, seconds=perf_counter() - start)
