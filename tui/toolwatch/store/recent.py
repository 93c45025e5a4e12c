"""The list of recent runs: toolwatch's own history, and the sessions of Claude Code and Codex."""

import heapq
import os
import time
from collections.abc import Iterator

from toolwatch.core.masking import Masker
from toolwatch.core.run_entry import RunEntry
from toolwatch.store import history
from toolwatch.store.agent_sessions import describe, session_files


def recent_runs(cwd: str) -> Iterator[RunEntry]:
    """The runs of `cwd`, then the others, each with the latest first.

    A session's file is read only when its turn comes, so the first entries take no longer with thousands behind them.
    Sessions come in the order in which they last changed.
    """
    masker, now = Masker(), time.time()
    masker.learn_environment(os.environ)
    own, files = history.entries(), session_files()
    files_here = {file for file in files if file.is_of(cwd)}
    for here in (True, False):
        runs = [entry for entry in own if (entry.cwd == cwd) == here]
        sessions = (describe(file, now, masker) for file in files if (file in files_here) == here)
        yield from heapq.merge(runs, filter(None, sessions), key=lambda entry: -entry.started)
