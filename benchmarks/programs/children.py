"""Python children that make no call, started by a tool."""

import subprocess
import sys
from statistics import median
from time import perf_counter, sleep

from benchmarks.programs import SETTLE_S, leave
from toolwatch import tool_call

CHILDREN = 30


def one_child_ms() -> float:
    start = perf_counter()
    assert subprocess.check_output([sys.executable, "-c", "print('hello')"]) == b"hello\n"
    return (perf_counter() - start) * 1000


with tool_call("spawn"):
    sleep(SETTLE_S)
    child_ms = median(one_child_ms() for _ in range(CHILDREN))
leave({"lines": CHILDREN}, child_ms=child_ms)
