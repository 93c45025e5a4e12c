"""The findings, for the summary and its JSON."""

from collections.abc import Iterator
from typing import Any

from toolwatch.core.analysis.findings import findings
from toolwatch.core.analysis.findings.finding import Finding
from toolwatch.core.model.run import Run
from toolwatch.views.wording import words


def finding_lines(run: Run, most: int | None) -> Iterator[str]:
    """Nothing for a healthy run."""
    found = findings(run)
    if found:
        yield from ("", "Findings:" if len(found) == 1 else "Findings (what they wasted may overlap):")
    for finding in found[:most]:
        wasted = waste(finding)
        yield f"  • {finding.text}" + (f"  (wasted {wasted})" if wasted else "")
    if most is not None and len(found) > most:
        yield f"  … and {words.counted(len(found) - most, 'more finding')}"


def waste(finding: Finding) -> str:
    """`~$0.11`, or `~14.0k tokens` where there is no price."""
    return words.cost(finding.cost_usd or None) or (f"~{words.tokens(finding.tokens)} tokens" if finding.tokens else "")


def findings_data(run: Run) -> Iterator[dict[str, Any]]:
    for finding in findings(run):
        yield {"kind": finding.kind, "text": finding.text, "requests": finding.requests, "cost_usd": finding.cost_usd}
