"""`python -m benchmarks [MEASURE]...` prints a Markdown table, a row as soon as it is measured."""

import os
import platform
import sys
from importlib.metadata import version

from benchmarks import (
    analysis,
    cases,
    conversation,
    files,
    floods,
    folding,
    gating,
    growth,
    memory,
    overhead,
    page,
    proxying,
    replaying,
    starting,
)

MEASURES = {
    "langchain": overhead.langchain_call,
    "stream": overhead.streamed_request,
    "print": overhead.printing,
    "emit": overhead.emitting,
    "compute": overhead.computing,
    "named": overhead.ordinary_code,
    "gate": gating.wait_for_verdict,
    "proxy": proxying.first_token,
    "streams": proxying.many_streams,
    "start": starting.starts,
    "flood": floods.lines_a_second,
    "keys": floods.key_to_screen,
    "conversation": conversation.viewer_cpu,
    "replay": replaying.whole_run,
    "fold": folding.per_event,
    "summary": files.summaries,
    "memory": memory.peaks,
    "replay-memory": memory.replay_peak,
    "growth": growth.tenfold,
    "analysis": analysis.tenfold,
    "cases": cases.tenfold,
    "page": page.writing_and_opening,
}

if unknown := set(sys.argv[1:]) - MEASURES.keys():
    sys.exit(f"No measure named {', '.join(unknown)}; choose from {', '.join(MEASURES)}")
names = "langchain-core", "openai", "openinference-instrumentation", "rich", "tqdm"
peers = ", ".join(f"{name} {version(name)}" for name in names)
machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
print(f"{machine}, {peers}\n\n| Measure | toolwatch | Compared with | Ratio |\n|---|---|---|---|")
for name in sys.argv[1:] or MEASURES:
    for row in MEASURES[name]():
        print(f"| {' | '.join(row)} |", flush=True)
