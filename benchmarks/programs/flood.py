"""Eight threads report a line and a fraction as fast as they can: `flood toolwatch|rich|textual CALLS SECONDS`."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from functools import partial
from itertools import cycle
from time import perf_counter, sleep

from benchmarks.programs import leave

THREADS = 8
Report = Callable[..., object]
"""Takes a line, and `progress=`."""


def flood(reports: list[Report], seconds: float) -> None:
    sleep(0.5)  # Every contender draws its rows first.
    over, together = threading.Event(), threading.Barrier(THREADS + 1)

    def work(own: list[Report]) -> int:
        together.wait()
        for count, report in enumerate(cycle(own)):
            if over.is_set():
                break
            report(f"record {count}", progress=count / (count + 100_000))
        for report in own:
            report("finished", progress=1.0)
        return count + len(own)

    with ThreadPoolExecutor(THREADS) as pool:
        counts = pool.map(work, [reports[thread::THREADS] for thread in range(THREADS)])
        start = perf_counter()
        together.wait()
        sleep(seconds)
        over.set()
        events = sum(counts)
    leave("work", calls=len(reports), events=events, seconds=perf_counter() - start)


def with_toolwatch(count: int, seconds: float) -> None:
    from toolwatch import emit_tool_progress, tool_call

    calls = [(Context(), tool_call("job", {"n": n})) for n in range(count)]
    for context, call in calls:
        context.run(call.__enter__)
    flood([partial(context.run, emit_tool_progress) for context, _ in calls], seconds)
    for context, call in calls:
        context.run(call.__exit__, None, None, None)


def with_rich(count: int, seconds: float) -> None:
    from rich.progress import Progress, TaskID

    def report(task: TaskID, line: str, progress: float) -> None:
        bars.update(task, completed=progress, description=line)

    bars = Progress()
    tasks = [bars.add_task("job", total=1.0) for _ in range(count)]
    with bars:
        flood([partial(report, task) for task in tasks], seconds)
    assert bars.finished


def with_textual(count: int, seconds: float) -> None:
    from benchmarks.programs.widget_per_tool import WidgetPerTool

    WidgetPerTool(count, lambda reports: flood(reports, seconds)).run()


if __name__ == "__main__":
    {"toolwatch": with_toolwatch, "rich": with_rich, "textual": with_textual}[sys.argv[1]](
        int(sys.argv[2]), float(sys.argv[3])
    )
