"""`python -m benchmarks [MEASURE]...` prints a Markdown table, a row as soon as it is measured."""

import os
import platform
import sys
from importlib.metadata import version

from benchmarks import emitting, files, flooding, folding, resources

MEASURES = {
    "emit": emitting.emit,
    "fold": folding.per_event,
    "flood": flooding.flood,
    "many": flooding.many_calls,
    "slowdown": emitting.slowdown,
    "memory": resources.memory,
    "idle": resources.idle,
    "start": resources.first_frame,
    "quit": resources.quitting,
    "summary": files.summary,
}

if unknown := set(sys.argv[1:]) - MEASURES.keys():
    sys.exit(f"No measure named {', '.join(unknown)}; choose from {', '.join(MEASURES)}")
os.environ.update(DO_NOT_TRACK="1", PRAISONAI_TELEMETRY_DISABLED="true")
peers = ", ".join(f"{name} {version(name)}" for name in ("textual", "rich", "tqdm", "praisonaiagents"))
print(
    f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, {peers}\n"
)
print("| Measure | toolwatch | Peer | Result | Goal |\n|---|---|---|---|---|")
for name in sys.argv[1:] or MEASURES:
    for row in MEASURES[name]():
        print(f"| {' | '.join(row)} |", flush=True)
