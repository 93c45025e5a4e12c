"""A CPU-bound tool with a fixed amount of work, which prints whenever another 2 ms have passed."""

from time import perf_counter, sleep, thread_time

from benchmarks.programs import SETTLE_S, leave
from toolwatch import tool_call

STEPS = 40_000
EVERY_S = 1 / 500


def step() -> int:
    total = 0
    for number in range(1_000):
        total += number * number % 7
    return total


with tool_call("compute"):
    sleep(SETTLE_S)
    start, cpu_start, printing, lines = perf_counter(), thread_time(), 0.0, 0
    for count in range(1, STEPS + 1):
        total = step()
        if perf_counter() - start > lines * EVERY_S:
            before = thread_time()
            print(f"step {count}: {total}")
            printing, lines = printing + thread_time() - before, lines + 1
    working = thread_time() - cpu_start - printing
    leave({"lines": lines}, stretch=(perf_counter() - start) / working)
