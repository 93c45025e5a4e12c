"""The list of recent runs: toolwatch's own history, and the sessions of Claude Code and Codex."""

import heapq
import os
import time
from collections.abc import Iterator

from toolwatch.core.model.run_entry import RunEntry
from toolwatch.masking.masker import Masker
from toolwatch.store import history
from toolwatch.store.agent_sessions import SessionFile, describe, session_files


def recent_runs(cwd: str) -> Iterator[RunEntry]:
    """The runs of `cwd`, then the others, each with the latest first.

    A session's file is read only when its turn comes, so the first entries take no longer with thousands behind them.
    Sessions come in the order in which they last changed.
    """
    masker, now = Masker(os.environ), time.time()
    own, files = history.entries(), session_files()
    listed: set[SessionFile] = set()

    def sessions(here: bool) -> Iterator[RunEntry]:
        for file in files:
            if file in listed or (here and not file.may_be_of(cwd)):
                continue
            if (entry := describe(file, now, masker)) and (not here or entry.cwd in (cwd, None)):
                listed.add(file)
                yield entry

    for here in (True, False):
        runs = [entry for entry in own if (entry.cwd == cwd) == here]
        yield from heapq.merge(runs, sessions(here), key=lambda entry: -entry.started)
