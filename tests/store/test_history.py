import os
import stat
import subprocess
import sys
from pathlib import Path

import platformdirs
import pytest

from tests.support.events import began, done, ended, failed, printed, progress, run_of, start
from toolwatch.store import history
from toolwatch.store.shortening import MAX_RUN_BYTES, Shortener


def begin(title="agent.py", cwd="/shop", size=0):
    kept = history.begin(title, cwd)
    os.write(kept.fd, b"\n" * size)
    os.close(kept.fd)
    return kept


def finished(title="agent.py", cwd="/shop", size=0):
    kept = begin(title, cwd, size)
    kept.finish(run_of(began(title), start("1"), failed("1", at=1.0), ended(2.5, cost_usd=0.25)))
    return kept.path


def titles():
    return [entry.title for entry in history.entries()]


def test_the_history_is_in_the_users_state_folder(monkeypatch):
    monkeypatch.delenv("TOOLWATCH_HISTORY_DIR")
    assert history.folder() == platformdirs.user_state_path("toolwatch") / "runs"


def test_a_finished_run_is_private_and_listed_with_its_outcome():
    finished()
    [entry] = history.entries()
    assert (entry.title, entry.cwd, entry.live, entry.failed_calls) == ("agent.py", "/shop", False, 1)
    assert (entry.ending.exit_code, entry.wall_s, entry.usage.cost_usd) == (0, 2.5, 0.25)
    assert stat.S_IMODE(history.folder().stat().st_mode) == 0o700
    assert [stat.S_IMODE(path.stat().st_mode) for path in history.folder().iterdir()] == [0o600, 0o600]


def test_a_title_is_masked_before_the_run_has_ended(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "q7Zr2-mango-Lp94")
    begin("agent.py q7Zr2-mango-Lp94 --password abc")
    assert titles() == ["agent.py *** --password ***"]


def test_a_run_is_live_until_it_finishes_or_its_process_dies():
    kept = begin()
    assert history.is_being_written(kept.path) and history.entries()[0].live
    kept.finish(run_of(began()))
    assert not history.is_being_written(kept.path) and history.entries()[0].ending.cut_short
    code = "import os; from toolwatch.store import history; history.begin('killed', '/'); os.kill(os.getpid(), 9)"
    subprocess.run([sys.executable, "-c", code])
    killed = history.entries()[0]
    assert (killed.title, killed.live, killed.ending) == ("killed", False, None)


def test_a_pipe_or_a_missing_file_is_not_being_written(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert not history.is_being_written(tmp_path / "pipe") and not history.is_being_written(tmp_path / "missing")


def test_the_latest_runs_of_a_folder():
    paths = [finished(cwd=cwd) for cwd in ("/shop", "/shop", "/shop", "/blog")]
    assert history.latest("/shop", 2) == [paths[2], paths[1]]
    assert history.latest("/other", 1) == []


def test_only_the_latest_runs_are_kept_but_never_removed_while_going(monkeypatch):
    monkeypatch.setattr(history, "MAX_RUNS", 2)
    begin("going")
    (history.folder() / "mine.jsonl").touch()
    for title in "abcd":
        finished(title)
    assert titles() == ["d", "c", "going"]
    assert len(list(history.folder().iterdir())) == 3 * 2 + 1


def test_the_oldest_runs_go_when_the_history_is_too_large_but_never_a_small_one(monkeypatch):
    monkeypatch.setattr(history, "MAX_BYTES", 250)
    finished("small", size=2)
    for title in "abcd":
        finished(title, size=100)
    assert titles() == ["d", "c", "b", "small"]


def test_a_very_large_run_costs_only_itself(monkeypatch):
    monkeypatch.setattr(history, "MAX_BYTES", 1_000)
    monkeypatch.setattr(history, "MAX_RUN_BYTES", 200)
    for title, size in [("small", 2), ("large", 150), ("huge", 900)]:
        finished(title, size=size)
    assert titles() == ["huge", "large", "small"]
    finished("next")
    assert titles() == ["next", "large", "small"]


def test_a_very_large_run_keeps_the_last_lines_of_a_failure_and_little_of_a_success():
    events = [began(), start("1"), start("2"), start("3")]
    events += [progress(key, f"line {number}") for number in range(500) for key in "123"]
    events += [printed("Goodbye."), done("1", "x" * 50_000), failed("2"), ended()]
    shortener = Shortener()
    assert shortener.keep(events, MAX_RUN_BYTES - 1) == events
    run = run_of(*(kept for event in events for kept in shortener.keep([event], MAX_RUN_BYTES)))
    assert [(len(call.output), call.shed) for call in run.calls.values()] == [(1, 499), (50, 450), (50, 450)]
    assert {call.output[-1] for call in run.calls.values()} == {"line 499"} and list(run.console) == ["Goodbye."]
    assert len(run.calls["1"].result) <= 1_000 and "200 MB" in run.notices[0]


def test_a_folder_that_cannot_be_made_raises_and_lists_nothing():
    history.folder().touch()
    with pytest.raises(OSError):
        history.begin("agent.py", "/shop")
    assert history.entries() == []


def test_finishing_does_not_raise_when_the_folder_has_gone():
    kept = begin()
    moved = history.folder().rename(history.folder().with_name("moved"))
    kept.finish(run_of(began(), ended()))
    assert not history.is_being_written(moved / Path(kept.path).name)


@pytest.mark.parametrize("facts", [b"", b"[1]", b'{"title": "a", "cwd": "/", "ending": 3}'])
def test_a_run_with_damaged_facts_is_still_listed(facts):
    path = finished()
    Path(path).with_suffix(".json").write_bytes(facts)
    assert [entry.path for entry in history.entries()] == [path]
