import json
import os
import subprocess
import sys
import tempfile

import pytest

from demo_tools.scenarios import LOCK_WAIT_S, LOOP_TURNS, SCENARIOS
from tests.support.linked import linked_to
from toolwatch import Run, fold
from toolwatch.core.analysis.findings import findings
from toolwatch.core.analysis.notes import REPEATED_FROM, SILENT_AFTER_S
from toolwatch.core.model.run import UNLIMITED
from toolwatch.views.reports.summary import summary_lines
from toolwatch.views.reports.summary_json import summary_json
from toolwatch.views.wording.run_words import usage_totals


@pytest.fixture
def play(monkeypatch, tmp_path, capfd):
    """Run a scenario at full speed, and check that it leaves nothing and shows no temporary path."""
    monkeypatch.setenv("TOOLWATCH_DEMO_FAST", "1")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)

    def play(name):
        with linked_to((events := []).append):
            answer = SCENARIOS[name]()
        run = fold(Run(UNLIMITED), events)
        assert (run.answer, run.counts["running"]) == (answer.strip(), 0)
        assert (list(tmp_path.iterdir()), capfd.readouterr()) == ([], ("", ""))
        assert str(tmp_path) not in repr(events)
        return run

    return play


def tool_calls(run):
    return [call for call in run.calls.values() if call.kind == "tool"]


def test_default_fails_once_recovers_and_delegates(play):
    run = play("default")
    calls = tool_calls(run)
    failed, retried = (call for call in calls if call.name == "run_build")
    assert (failed.error, failed.fraction) == ("CommandError: rates.json is missing (exit status 2)", None)
    assert (retried.result, run.counts["error"]) == ("shop-2.4.zip, 5 files", 1)
    assert [(run.calls[call.parent].name, call.agent) for call in calls if call.parent] == [("audit", "auditor")] * 2
    assert max(call.repeat for call in calls) < REPEATED_FROM
    assert run.answer.startswith("Release 2.4 is ready.")
    assert "- Tests: 14 passed" in run.answer


def test_quick_has_a_success_and_a_failure(play):
    assert [call.state for call in tool_calls(play("quick"))] == ["done", "done", "error"]


def test_swarm_makes_hundreds_of_calls(play):
    run = play("swarm")
    assert (run.counts["done"], run.counts["error"]) == (326, 2)
    assert "- Lima: 39 of 40 days are readable" in run.answer


def test_stuck_repeats_a_call_and_waits_in_silence_for_long_enough(play):
    lock, _, *downloads = tool_calls(play("stuck"))
    assert (lock.error, lock.fraction, len(lock.output)) == ("TimeoutError: deploy.lock is still held", None, 0)
    assert LOCK_WAIT_S > SILENT_AFTER_S + 5
    assert [call.repeat for call in downloads] == [1, 2, 3, 4, 5]


def test_the_model_has_tokens_and_a_price_that_says_it_is_made_up(play):
    run = play("quick")
    assert run.usage.cost_usd == pytest.approx((3 * run.usage.input_tokens + 15 * run.usage.output_tokens) / 1e6)
    assert run.usage.cost_is_whole
    assert dict(usage_totals(run))["cost"].endswith("at a made-up price")


def test_loop_is_seen_as_one(play):
    (finding,) = findings(play("loop"))
    assert finding.text.startswith(f"download_file was called {LOOP_TURNS} times")


def test_costly_has_one_finding_of_each_kind_and_the_summary_lists_them(play):
    run = play("costly")
    listed = json.loads("".join(summary_json(run)))["findings"]
    assert sorted(finding["kind"] for finding in listed) == ["cache_break", "loop", "resent_result", "truncated"]
    assert all(finding["text"] in "\n".join(summary_lines(run)) for finding in listed)


def test_default_has_no_findings(play):
    assert findings(play("default")) == []


def test_loop_stops_at_a_limit_and_replays(tmp_path):
    def toolwatch(*words):
        environment = os.environ | {"TOOLWATCH_DEMO_FAST": "1"}
        command = [sys.executable, "-m", "toolwatch", words[0], "--ui", "plain", *words[1:]]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)

    (tmp_path / "loop.py").write_text("from demo_tools.scenarios import loop\nloop()")
    stopped = toolwatch("demo", "loop", "--max-repeats", "3", "--record", "run.jsonl")
    assert (stopped.returncode, "Traceback" in stopped.stderr) == (3, False)
    assert "Stopped by --max-repeats · 4 failed · 5 model requests (1 refused)" in stopped.stderr
    replayed = toolwatch("run", "--replay", "run.jsonl", "--on-miss", "live", "loop.py")
    assert f"4 replayed · {LOOP_TURNS - 3} live" in replayed.stderr
