"""One call after another, each a start, eight lines with fractions and an end: `calls COUNT`."""

import sys

from benchmarks.programs import leave
from toolwatch import emit_tool_progress, tool_call

count = int(sys.argv[1])
for number in range(count):
    with tool_call("read_file", {"path": f"data/part-{number}.csv"}) as call:
        for step in range(1, 9):
            emit_tool_progress(f"part {number}: read block {step} of 8", progress=step / 8)
        call.result = f"{number} rows"
leave("work", calls=count, events=8 * count)
