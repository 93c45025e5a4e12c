"""`flood threads|processes|idle SECONDS`: eight tools that print as fast as they can, or not at all."""

import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from time import perf_counter, sleep

from benchmarks.programs import SETTLE_S, leave
from toolwatch import tool_call

WORKERS = 8


def talk(number: int, start: float, end: float) -> int:
    sleep(number / 10)  # So that the rows are in the order of their numbers.
    with tool_call("job", {"name": "talk", "mark": f"#{number}#"}):
        sleep(max((end if sys.argv[1] == "idle" else start) - perf_counter(), 0))
        lines = 0
        while perf_counter() < end:
            for _ in range(100):
                lines += 1
                print(f"copied record {lines} of the table")
    return lines


if __name__ == "__main__":
    with tool_call("warm_up"):  # The first call loads the probe, and would otherwise let later ones pass it.
        pass
    start = perf_counter() + SETTLE_S
    end = start + float(sys.argv[2])
    with (ProcessPoolExecutor if sys.argv[1] == "processes" else ThreadPoolExecutor)(WORKERS) as pool:
        lines = sum(pool.map(talk, range(WORKERS), [start] * WORKERS, [end] * WORKERS))
    leave({"lines": lines}, lines_a_second=lines / (perf_counter() - start))
