"""Running records through a stream reader."""

from copy import deepcopy

from toolwatch.core.fold import fold
from toolwatch.core.run import Run


def read(reader, records, *, finish=True):
    """The run in `records`. The reader is copied before each, as a replay may do at any point."""
    events = []
    for record in records:
        reader = deepcopy(reader)
        events += reader.read(record)
    return fold(Run(), [*events, *(reader.finish() if finish else ())])


def states(run):
    return {call.id: call.state for call in run.calls.values()}


def plan_of(run):
    return [(line.text, line.state) for line in run.feed() if line.kind == "plan"]
