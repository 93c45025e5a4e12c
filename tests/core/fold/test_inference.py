import pytest

from tests.support.events import (
    began,
    done,
    ended,
    exited,
    failed,
    message,
    replied,
    requested,
    run_of,
    spawned,
    start,
    tool_result,
    wants,
)
from toolwatch.core.analysis.notes import Notes
from toolwatch.core.analysis.timing import time_split
from toolwatch.views.wording import run_words

NORTH, SOUTH = wants("call_n", shelf="north"), wants("call_s", shelf="south")
RESULTS = [tool_result("call_s", "4 boxes"), tool_result("call_n", "12 boxes")]


def asks(*calls, id="r1", **metadata):
    return [requested(id, at=0.0, **metadata), replied(id, 1.0, calls=list(calls))]


def answers(*messages, id="r2", **metadata):
    return [requested(id, at=4.0, messages=list(messages), **metadata), replied(id, 5.0)]


def rows(*events):
    calls = [call for call in run_of(*events).calls.values() if call.kind == "tool"]
    return [(call.arguments.get("shelf"), call.state, call.detail, call.inferred) for call in calls]


BOTH_INFERRED = [("north", "done", "12 boxes", True), ("south", "done", "4 boxes", True)]


def test_a_batch_runs_from_the_reply_to_the_next_request():
    run = run_of(*asks(NORTH, SOUTH))
    assert (run.render(), time_split(run, 3.0).tools_s) == ("⏳ scan\n⏳ scan", 2.0)
    events = [*asks(NORTH, SOUTH), *answers(message("assistant", NORTH, SOUTH), *RESULTS, previous_id="r1"), ended(5.0)]
    run = run_of(*events)
    assert rows(*events) == BOTH_INFERRED
    assert run.render() == "✓ scan — 12 boxes\n✓ scan — 4 boxes"
    assert Notes(run, 5.0).on(run.calls["r1:1"]) == ["inferred, time of a batch of 2"]
    assert (run.calls["r1:1"].duration, run.timing.tool_s, time_split(run, None)) == (3.0, 3.0, (0, 2, 3, 0, 0))


def test_the_calls_of_a_batch_share_its_time_in_the_statistics():
    run = run_of(*asks(NORTH, SOUTH), *answers(message("assistant", NORTH, SOUTH), *RESULTS, previous_id="r1"))
    (scan,) = run.by_tool()
    assert (scan.calls, scan.total_s, scan.slowest_s) == (2, 3.0, 1.5)


def test_a_call_of_a_batch_counts_as_running_only_while_its_command_does():
    def counted(*events):
        return run_words.counts(run_of(*events))["running"]

    command = spawned("r1:1", 7, "scan north", at=1.0)
    assert counted(*asks(NORTH)) == "1 running"
    assert counted(*asks(NORTH, SOUTH)) == "2 pending"
    assert counted(*asks(NORTH, SOUTH), command) == "1 running · 1 pending"
    assert counted(*asks(NORTH, SOUTH), command, exited("r1:1", 7, at=2.0)) == "2 pending"


def test_a_responses_request_may_hold_only_the_results():
    assert rows(*asks(NORTH, SOUTH), *answers(*RESULTS)) == BOTH_INFERRED


@pytest.mark.parametrize("more", [{"id": None, "name": "scan"}, {"id": None}, {"id": "made-up"}])
def test_calls_without_ids_are_answered_in_order(more):
    calls = [NORTH | {"id": None}, SOUTH | {"id": None}]
    history = [message("assistant", wants(None, shelf="old")), tool_result(result="stale", **more)]
    results = [tool_result(result=text, **more) for text in ("12 boxes", "4 boxes")]
    assert rows(*asks(*calls), *answers(*history, message("assistant", *calls), *results)) == BOTH_INFERRED


@pytest.mark.parametrize(
    ("text", "state", "detail"),
    [("Observation:\n12 boxes", "done", "12 boxes"), ("Call id: call_n\nError:\nno", "error", "Error: no")],
)
def test_smolagents_sends_results_back_as_the_users_text(text, state, detail):
    sent = message("assistant", "Calling tools: ..."), message("user", text)
    assert rows(*asks(NORTH), *answers(*sent)) == [("north", state, detail, True)]


@pytest.mark.parametrize(
    "result", [{"result": "no", "is_error": True}, {"result": "Error: no"}, {"result": '{"error": "no"}'}]
)
def test_a_failure_is_read_from_the_result(result):
    assert rows(*asks(NORTH), *answers(tool_result("call_n", **result)))[0][1] == "error"


@pytest.mark.parametrize(
    "reported",
    [
        start("call_n", "server_scan", shelf="north"),
        start("2/call_n", "server_scan", shelf="north"),
        start("call_1", shelf="north", default=3),
        start("call_1", shelf="north", parent="step"),
    ],
)
@pytest.mark.parametrize("early", [False, True])
def test_a_call_that_is_also_reported_is_one_exact_row(reported, early):
    begin, reply = asks(SOUTH, NORTH)
    middle = [reported, reply] if early else [reply, reported]
    events = [begin, *middle, done(reported.tool_call["id"], "exact"), *answers(*RESULTS), ended()]
    assert sorted(rows(*events)) == [("north", "done", "exact", False), BOTH_INFERRED[1]]
    assert run_of(*events).total == len(run_of(*events).feed()) == 2


def test_a_tool_that_is_known_to_be_reported_gets_no_guess_and_no_false_repeat():
    events = [*asks(NORTH), start("call_n", shelf="north"), done("call_n")]
    sent = [message("assistant", NORTH), tool_result("call_n", "12 boxes")]
    events += asks(NORTH | {"id": "again"}, id="r2", previous_id="r1", messages=sent)
    assert run_of(*events).counts["running"] == 0
    assert run_of(*events, start("again", shelf="north")).calls["again"].repeat == 2


@pytest.mark.parametrize("then", [[ended()], [ended(exit_code=1)], answers(message("user", "Next"))])
def test_a_call_that_nobody_answers_leaves_no_row_and_is_no_failure(then):
    run = run_of(*asks(NORTH), *then)
    assert (run.total, run.render(), run.timing.tool_s) == (0, "", 0.0)
    assert [(asked.name, asked.row) for asked in run.calls["r1"].request.asked] == [("scan", None)]


def test_structured_output_and_transcripts_get_no_guess():
    assert rows(*asks(NORTH, forced_call=True)) == []
    assert rows(*asks(NORTH, forced_call=True), *answers(*RESULTS)) == BOTH_INFERRED[:1]
    assert rows(*asks(NORTH, calls_reported=True), *answers(*RESULTS)) == []


def test_two_conversations_at_once_each_get_their_results():
    events = [*asks(NORTH), *asks(SOUTH, id="other"), *answers(RESULTS[0], id="o2"), *answers(RESULTS[1])]
    assert sorted(rows(*events)) == BOTH_INFERRED


@pytest.mark.parametrize("elsewhere", [{"pid": 2}, {"group": "test_b"}])
def test_processes_and_groups_are_kept_apart(elsewhere):
    events = [*asks(NORTH), start("call_n", shelf="north", **elsewhere), *answers(*RESULTS, **elsewhere)]
    assert rows(*events) == [("north", "running", "", True), ("north", "running", "", False)]


@pytest.mark.parametrize(
    "end", [[ended(3.0, None, interrupted=True)], [ended(3.0, 137)], [failed(None), ended(3.0, 1)]]
)
def test_a_run_that_is_killed_in_a_batch_shows_it_interrupted(end):
    assert rows(began(), *asks(NORTH), *end) == [("north", "interrupted", "interrupted", True)]


def test_rows_nest_under_the_requests_parent_and_end_with_it():
    events = [start("agent", "delegate"), *asks(NORTH, parent="agent")]
    assert run_of(*events).calls["r1:1"].parent == "agent"
    assert run_of(*events, done("agent")).counts == {"running": 0, "done": 1, "error": 0, "interrupted": 0}
    assert run_of(*events, failed("agent")).calls["r1:1"].state == "interrupted"
