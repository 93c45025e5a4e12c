"""Where a run wasted tokens. To add a kind of finding, write a file with a `find` function, and list it in `_KINDS`.

A healthy run has no findings. A false one is worse than a missing one, so each kind stays silent when in doubt.
"""

from toolwatch.core.analysis.findings import cache_break, loop, resent_result, truncated
from toolwatch.core.analysis.findings.finding import Finding, answered_among
from toolwatch.core.model.run import Run

_KINDS = (resent_result.find, cache_break.find, loop.find, truncated.find)


def findings(run: Run) -> list[Finding]:
    """The most costly first. It takes time linear in the number of calls that the run holds."""
    answered = answered_among(run.calls.values())
    found = (finding for find in _KINDS for finding in find(run, answered))
    return sorted(found, key=lambda finding: (-(finding.cost_usd or 0.0), -(finding.tokens or 0)))
