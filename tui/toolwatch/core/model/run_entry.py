"""One line of the list of recent runs."""

from typing import NamedTuple

from toolwatch.core.model.run import Ending
from toolwatch.core.model.statistics import Usage


class RunEntry(NamedTuple):
    """What is known of a run without reading all of its file. `None` is unknown."""

    path: str
    source: str
    """`toolwatch`, `claude` or `codex`."""
    title: str
    """One plain line, with its secrets masked."""
    started: float
    """Seconds since the epoch."""
    cwd: str | None = None
    live: bool = False
    """Its file is still being written. For another agent's file, this only means that it changed a moment ago."""
    ending: Ending | None = None
    failed_calls: int = 0
    wall_s: float | None = None
    usage: Usage | None = None
