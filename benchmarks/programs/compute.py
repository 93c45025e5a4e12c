"""A CPU-bound tool with a fixed amount of work, which emits whenever another 2 ms have passed."""

from time import perf_counter, sleep, thread_time

from benchmarks.programs import leave
from toolwatch import emit_tool_progress, tool_call

STEPS = 40_000
EVERY_S = 1 / 500


def step() -> int:
    total = 0
    for number in range(1_000):
        total += number * number % 7
    return total


with tool_call("compute"):
    sleep(0.3)  # The first frames are drawn.
    start, cpu_start, emitting, events = perf_counter(), thread_time(), 0.0, 0
    for count in range(1, STEPS + 1):
        total = step()
        if perf_counter() - start > events * EVERY_S or count == STEPS:
            before = thread_time()
            emit_tool_progress(f"step {count}: {total}", progress=count / STEPS)
            emitting, events = emitting + thread_time() - before, events + 1
    working = thread_time() - cpu_start - emitting
    leave("work", calls=1, events=events, stretch=(perf_counter() - start) / working)
