"""A history folder that a release wrote lists and opens whole.

`history_1/` was written by the first release that kept a history, and `history_1.json` holds what that release read
from it. Neither may ever change.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.streams import run_in
from toolwatch.cli import main
from toolwatch.core.analysis.conversation import conversation
from toolwatch.store import history

FOLDER = Path(__file__).with_name("history_1")
RELEASED = json.loads(FOLDER.with_suffix(".json").read_text())
each_run = pytest.mark.parametrize("released", RELEASED, ids=lambda run: run["listed"]["title"])


@pytest.fixture(autouse=True)
def released_history(own_folders):
    shutil.copytree(FOLDER, history.folder())


def without_new_keys(value, released):
    """A later release may add keys, at any depth."""
    if isinstance(released, dict):
        return {key: without_new_keys(value[key], old) for key, old in released.items()}
    if isinstance(released, list):
        return [without_new_keys(new, old) for new, old in zip(value, released, strict=True)]
    return value


def test_every_run_is_listed_with_its_outcome(capfd):
    assert main(["runs", "--json"]) == 0
    listed = [run["listed"] for run in RELEASED]
    assert without_new_keys(json.loads(capfd.readouterr().out), listed) == listed
    assert [run["outcome"] for run in RELEASED] == [
        {
            "exit_code": entry.ending.exit_code,
            "failed_calls": entry.failed_calls,
            "wall_s": entry.wall_s,
            "tokens": [entry.usage.input_tokens, entry.usage.output_tokens],
        }
        for entry in history.entries()
    ]


@each_run
def test_the_summary_is_what_the_release_gave(released, capfd):
    assert main(["summary", "--json", str(history.folder() / released["file"])]) == 0
    assert without_new_keys(json.loads(capfd.readouterr().out), released["summary"]) == released["summary"]


@each_run
def test_each_request_has_its_whole_conversation(released):
    run = run_in(history.folder() / released["file"])
    sent = [conversation(run, call) for call in run.calls.values() if call.request]
    assert released["conversations"] == [
        {"system": it.system, "tools": list(it.tools), "messages": it.messages} for it in sent
    ]
