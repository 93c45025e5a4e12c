"""The list of recent runs in words, for `toolwatch runs` and the picker."""

import json
import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from toolwatch.core.feed.details import DONE, ERROR, INTERRUPTED, RUNNING
from toolwatch.core.model.run_entry import RunEntry
from toolwatch.values.text import one_line
from toolwatch.views.wording import run_words, words

NO_RUNS = (
    "No runs yet. Each of these makes one:",
    "",
    "  toolwatch demo            a scripted agent that needs no API key",
    "  toolwatch run COMMAND     your own program, such as python agent.py",
)
UNKNOWN = "unknown"
"""The state of a run whose outcome is unknown until its whole file is read."""

_AGENTS = {"claude": "Claude Code", "codex": "Codex"}


class RunCells(NamedTuple):
    when: str
    what: str
    folder: str
    """Empty for the current folder."""
    state: str
    outcome: str
    time: str
    cost: str


def row(entry: RunEntry, cwd: str, now: float) -> RunCells:
    state, outcome = _outcome(entry)
    wall_s = max(now - entry.started, 0.0) if entry.live and entry.source not in _AGENTS else entry.wall_s
    return RunCells(
        when=_when(entry.started, now),
        what=f"{_AGENTS[entry.source]}: {entry.title}" if entry.source in _AGENTS else entry.title,
        folder="" if entry.cwd in (None, cwd) else _short_path(entry.cwd or ""),
        state=state,
        outcome=outcome,
        time=words.duration(wall_s),
        cost=run_words.cost_total(entry.usage) if entry.usage else "",
    )


def runs_json(entries: Iterable[RunEntry]) -> str:
    listed = [
        {
            "path": entry.path,
            "title": entry.title,
            "source": entry.source,
            "started": datetime.fromtimestamp(entry.started, UTC).isoformat(timespec="milliseconds"),
            "cwd": entry.cwd,
            "live": entry.live,
        }
        for entry in sorted(entries, key=lambda entry: -entry.started)
    ]
    return json.dumps(listed, indent=2)


def run_lines(entries: list[RunEntry], cwd: str, now: float) -> Iterator[str]:
    """Two lines for each run: what it was, and the path to give to `view`, `summary` or `diff`."""
    if not entries:
        yield from NO_RUNS
    for entry in entries:
        cells = row(entry, cwd, now)
        outcome = cells.outcome and f"{words.STATE_GLYPHS[cells.state]} {cells.outcome}"
        facts = filter(None, [outcome, cells.time, cells.cost, cells.folder and f"in {cells.folder}"])
        yield f"{cells.when:<15}  {'  '.join([cells.what, *facts])}"
        yield f"{'':<15}  {one_line(entry.path)}"


def _outcome(entry: RunEntry) -> tuple[str, str]:
    if entry.live:
        return RUNNING, "active" if entry.source in _AGENTS else "running"
    if entry.ending is None:
        return (UNKNOWN, "") if entry.source in _AGENTS else (INTERRUPTED, "no end recorded")
    state, _ = run_words.ending_of(entry.ending)
    if state == INTERRUPTED:
        return state, "stopped"
    if state == ERROR:
        return state, f"exit code {entry.ending.exit_code}" if entry.ending.exit_code else "failed"
    return DONE, f"finished, {words.counted(entry.failed_calls, 'call')} failed" if entry.failed_calls else "finished"


def _when(started: float, now: float) -> str:
    then, today = datetime.fromtimestamp(started), datetime.fromtimestamp(now)
    days = (today.date() - then.date()).days
    if days in (0, 1):
        return f"{'yesterday' if days else 'today'} {then:%H:%M}"
    return f"{then:%b %d %H:%M}" if then.year == today.year else f"{then:%Y-%m-%d}"


def _short_path(path: str) -> str:
    home = os.path.expanduser("~")
    return one_line("~" + path.removeprefix(home) if (path + "/").startswith(home + "/") else path)
