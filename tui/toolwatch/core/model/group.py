"""A test, an eval's sample or an HTTP request: what some calls and model requests belong to."""

from typing import NamedTuple

from toolwatch.core.model.statistics import Usage

PASSED, FAILED, SKIPPED = OUTCOMES = "passed", "failed", "skipped"


class Group(NamedTuple):
    name: str
    outcome: str | None = None
    """One of `OUTCOMES`, if its source gives one."""
    score: float | None = None
    error: str | None = None
    """One plain line on why it failed."""
    usage: Usage = Usage()
