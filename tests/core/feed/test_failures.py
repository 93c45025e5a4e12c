import json
from subprocess import CompletedProcess

import pytest

from tests.support.events import done, run_of, start
from toolwatch import merge_progress_line
from toolwatch.core.analysis.notes import Notes

FAILURES = [
    ({"error": "denied"}, "denied"),
    ([{"error": "no results"}], "no results"),
    ({"error": {"code": 7}}, '{"code": 7}'),
    ({"success": False}, '{"success": false}'),
    ({"success": False, "error": "full"}, "full"),
    ({"exit_code": 1}, "exit status 1"),
    ({"returncode": 2, "args": ["make"], "stdout": "", "stderr": "cc\nno rule\n"}, "exit status 2: no rule"),
    ({"status": "error", "error_message": "no city"}, "no city"),
    ({"isError": True, "message": "gone"}, "gone"),
    ([{"type": "text", "text": '{"error": "denied"}'}], "denied"),
]
SUCCESSES = [
    {"error": None},
    {"error": 0.03},
    {"error": ""},
    {"error": False},
    {"success": 0},
    {"is_error": 1.0},
    {"exit_code": 0, "error": "a warning"},
    {"status": "error"},
    {"rows": [{"error": "one of many"}]},
    [{"error": "a"}, {"error": "b"}],
    'The log says {"error": "denied"}',
    '{"error": "cut off',
]


@pytest.mark.parametrize("form", [lambda value: value, json.dumps, str])
@pytest.mark.parametrize(("result", "error"), FAILURES)
def test_a_failure_that_comes_back_as_a_value_is_a_failure_in_the_tree_and_the_feed(result, error, form):
    event = done("a", form(result))
    run = run_of(start("a"), event)
    assert (run.calls["a"].error, run.calls["a"].result, run.counts["error"]) == (error, form(result), 1)
    assert run.render() == f"✗ scan — {error}"
    assert merge_progress_line([], event)[0].state == "error"


@pytest.mark.parametrize("form", [lambda value: value, json.dumps])
@pytest.mark.parametrize("result", SUCCESSES)
def test_what_only_mentions_an_error_succeeded(result, form):
    assert run_of(done("a", form(result))).calls["a"].state == "done"


def test_a_completed_process_is_judged_by_its_return_code():
    run = run_of(done("bad", CompletedProcess(["make"], 2)), done("good", CompletedProcess(["make"], 0)))
    assert [call.error for call in run.calls.values()] == ["exit status 2", None]


def test_text_that_begins_with_error_fails_only_where_that_is_all_there_is_to_go_by():
    event = done("a", "Error: no such file")
    run = run_of(event)
    assert (run.calls["a"].state, Notes(run, 0.0).on(run.calls["a"])) == ("done", ['result begins with "Error:"'])
    event.tool_call["errors_as_text"] = True
    assert run_of(event).calls["a"].error == "Error: no such file"
