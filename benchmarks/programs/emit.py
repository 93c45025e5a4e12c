"""One tool reports a line and a fraction in a loop, and leaves its thread's CPU time: `emit CONTENDER`."""

import sys
import threading
from collections.abc import Callable
from queue import Queue
from time import thread_time

from benchmarks.programs import leave

EVENTS = 200_000
FRACTIONS = [(count + 1) / EVENTS for count in range(EVENTS)]


def emitting(emit: Callable[..., object]) -> float:
    start = thread_time()
    for fraction in FRACTIONS:
        emit("a line of output", progress=fraction)
    return thread_time() - start


def with_toolwatch() -> float:
    from toolwatch import emit_tool_progress, tool_call

    with tool_call("job"):
        return emitting(emit_tool_progress)


def with_praisonai() -> float:
    from praisonaiagents.streaming.events import emit_tool_progress, tool_progress_channel

    events: Queue[object] = Queue()
    reader = threading.Thread(target=lambda: [events.get() and None for _ in FRACTIONS])
    reader.start()
    with tool_progress_channel(events.put):
        seconds = emitting(emit_tool_progress)
    reader.join()
    return seconds


def with_rich() -> float:
    from rich.progress import Progress

    with Progress() as bars:
        task, update, start = bars.add_task("job", total=1.0), bars.update, thread_time()
        for fraction in FRACTIONS:
            update(task, completed=fraction, description="a line of output")
        return thread_time() - start


def with_tqdm() -> float:
    from tqdm import tqdm

    with tqdm(total=EVENTS) as bar:
        update, start = bar.update, thread_time()
        for _ in FRACTIONS:
            update()
        return thread_time() - start


if __name__ == "__main__":
    contenders = {"toolwatch": with_toolwatch, "praisonai": with_praisonai, "rich": with_rich, "tqdm": with_tqdm}
    leave("work", calls=1, events=EVENTS, ns=contenders[sys.argv[1]]() / EVENTS * 1e9)
