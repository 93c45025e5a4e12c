"""Limits, pauses and replays in the summary, its JSON and the plain view."""

import json

import pytest

from tests.support.events import done, ended, priced, replied, requested, run_of, start
from tests.support.gate_events import (
    AT_LIMIT,
    AT_MISS,
    LIMITS,
    MISSED,
    PAUSED,
    SPENT,
    gate,
    held,
    refused,
    released,
    turns,
)
from toolwatch import Run, StreamingConfig
from toolwatch.views.reports.plain import PlainLog
from toolwatch.views.reports.summary import summary_lines
from toolwatch.views.reports.summary_json import summary_json

STOPPED_AT_MISS = [*AT_MISS, gate(20.0, MISSED, replaying=True, stopped_by="replay_miss"), *refused("r18", 20.0)]


def as_json(*events):
    return json.loads("".join(summary_json(run_of(*events))))


@pytest.mark.parametrize(
    "ending", [[released("r4", "sent", 64.0), replied("r4", 64.0)], [replied("r4", 64.0, interrupted=True)], []]
)
def test_a_hold_is_a_persons_time_and_not_the_requests_however_it_ends(ending):
    summary = as_json(*PAUSED, *ending, ended(64.0))
    assert (summary["time"]["person_s"], summary["time"]["model_s"]) == pytest.approx((60.0, 2.1))
    assert summary["requests"][-1]["duration_s"] == 0.0


@pytest.mark.parametrize("ending", [[replied("r18", 20.0, interrupted=True)], []])
def test_a_request_that_ends_in_its_hold_was_not_sent_and_leaves_the_totals_whole(ending):
    text = "\n".join(summary_lines(run_of(*AT_MISS, *ending, ended(20.0))))
    assert "17 replayed" in text and "not sent" in text
    assert "≥" not in text and "1 live" not in text


def test_other_tools_go_on_during_a_hold_but_the_one_that_made_the_request_waits():
    events = [start("a"), start("b"), requested("r", parent="a"), held("r", "paused"), done("b", at=3.0)]
    time = as_json(*events, ended(10.0))["time"]
    assert (time["tools_s"], time["person_s"]) == (3.0, 7.0)


def test_the_summary_names_the_limit_though_the_program_swallowed_the_error():
    events = [*AT_LIMIT, gate(6.0, SPENT, limits=LIMITS, stopped_by="max_cost"), *refused("r5", 6.0), ended(6.0, 3)]
    lines = list(summary_lines(run_of(*events)))
    assert lines[0] == "✗ agent.py: Stopped by --max-cost · 4 done · 5 model requests (1 refused)"
    assert {"  limits: $0.20 of $0.20 · 4 of 50 requests", SPENT} <= set(lines)
    summary = as_json(*events)
    assert (summary["stopped_by"], summary["whole"]) == ("max_cost", {"tokens": True, "cost": True})


def test_the_summary_of_a_miss_has_its_diff_and_what_was_saved():
    lines = list(summary_lines(run_of(*STOPPED_AT_MISS, ended(20.0, 3))))
    assert "Stopped at a miss in the replay" in lines[0]
    assert {"  17 replayed · saved ~$0.85 · tools run for real", "    + 1200.0"} <= set(lines)


def test_a_replayed_request_costs_nothing_and_a_live_one_after_it_does():
    live = [released("r18", "sent", 20.0), replied("r18", 21.0), priced("r18", 0.25)]
    summary = as_json(*AT_MISS, *live, priced("r1", 0.05), ended(21.0))
    costs = [(request["number"], request["replayed"], request["cost_usd"]) for request in summary["requests"]]
    assert costs == [*((number, True, 0) for number in range(1, 18)), (18, False, 0.25)]
    assert (summary["usage"]["cost_usd"], summary["usage"]["saved_usd"]) == pytest.approx((0.25, 0.85))


def test_an_ordinary_run_was_stopped_by_nothing():
    summary = as_json(*turns(1), ended(2.0))
    assert (summary["stopped_by"], summary["usage"]["saved_usd"]) == (None, None)


def test_the_plain_view_marks_replayed_rows_and_prints_the_diff_of_a_miss():
    events = [*AT_MISS, released("r18", "reused", 20.0), replied("r18", 20.0)]
    lines = PlainLog(StreamingConfig()).lines(Run(), events, run_of(*events), 20.0)
    assert lines[0].endswith("tools run for real.")
    assert "✓ #1 ◆ gpt-5 — asks for convert  (900 in · 40 out · replayed, 10 ms)" in lines
    assert lines[-4:] == [
        "‖ #18 ◆ gpt-5 — differs from the recording: the result of convert",
        "    - ValueError: could not convert string to float: '1,200'",
        "    + 1200.0",
        "✓ #18 ◆ gpt-5  (reused, 0 ms)",
    ]
