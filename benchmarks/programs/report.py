"""`report print|emit|rich|tqdm`: a tool that reports many steps."""

import sys

from benchmarks.programs import cpu_us_each, leave
from toolwatch import emit_tool_progress, tool_call

STEPS = [(f"copied record {number} of the table", number / 100_000) for number in range(100_000)]


def with_print() -> None:
    for line, _ in STEPS:
        print(line)


def with_emit() -> None:
    for line, fraction in STEPS:
        emit_tool_progress(line, progress=fraction)


def with_rich() -> None:
    with Progress() as bars:
        task = bars.add_task("job", total=1.0)
        for line, fraction in STEPS:
            bars.update(task, completed=fraction, description=line)


def with_tqdm() -> None:
    with tqdm(total=len(STEPS)) as bar:
        for _ in STEPS:
            bar.update()


if sys.argv[1] == "rich":
    from rich.progress import Progress
elif sys.argv[1] == "tqdm":
    from tqdm import tqdm

with tool_call("copy"):
    cpu_us = cpu_us_each(len(STEPS), globals()[f"with_{sys.argv[1]}"])
leave({"lines": len(STEPS)}, cpu_us=cpu_us)
