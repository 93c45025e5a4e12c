import pytest

from tests.support.events import (
    answered,
    asked,
    began,
    done,
    ended,
    message,
    priced,
    replied,
    requested,
    run_of,
    start,
    user_said,
    wrote,
)
from toolwatch import Run, fold
from toolwatch.core.analysis.conversation import conversation
from toolwatch.core.analysis.timing import critical_path, time_split, wall_time
from toolwatch.core.model.run import Limits
from toolwatch.views.wording import call_words, run_words

RATE_LIMITED = [began(), requested("r1", at=1.0), replied("r1", 1.5, "Slow down", 429, retry_after_s=8)]


def test_a_request_is_a_row_but_no_tool_call_and_no_line_of_the_feed():
    run = run_of(start("a"), requested("r", parent="a"))
    assert (run.calls["r"].kind, run.calls["r"].depth, run.total, run.render()) == ("request", 1, 1, "⏳ scan")


@pytest.mark.parametrize(
    ("then", "detail", "waiting"),
    [
        ([], "waiting for the first token", "Waiting for gpt-5… 6 s"),
        ([wrote("r", "hm", reasoning=True)], "thinking", "gpt-5 is thinking… 6 s"),
        ([wrote("r", "The "), wrote("r", "build")], 'writing "The build"', "gpt-5 is writing… 6 s"),
        ([wrote("r", writing_call="scan")], "writing a call to scan", "gpt-5 is writing a call to scan… 6 s"),
        ([wrote("r", "Hi"), replied("r", 2.0)], '"Hi"', "Waiting for the agent… 4 s"),
        ([replied("r", 2.0, "Bad key", 401)], "401 Bad key", "Waiting for the agent… 4 s"),
        ([replied("r", 2.0, unreadable=True)], "status 200; the reply could not be read", "Waiting for the agent… 4 s"),
    ],
)
def test_a_request_says_what_it_is_doing(then, detail, waiting):
    run = run_of(requested("r"), *then)
    assert (call_words.request_detail(run.calls["r"]), run_words.waiting(run, 6.0)) == (detail, waiting)


def test_the_first_token_is_timed_only_in_a_stream():
    run = run_of(requested("a"), requested("b", stream=False), wrote("a", "x", 2.0), wrote("b", "y", 2.0))
    assert [call.request.first_token_s for call in run.calls.values()] == [2.0, None]


def test_the_wait_before_a_retry_is_shown_while_it_lasts_and_afterwards():
    run = run_of(*RATE_LIMITED)
    assert run_words.waiting(run, 4.5) == "gpt-5 answered 429; waiting for a retry… 3 s of 8.0 s"
    run = fold(run, [requested("r2", at=9.5, previous_id="r1"), replied("r2", 11.0), ended(12.0)])
    assert call_words.request_detail(run.calls["r1"]) == "429 Slow down; tried again after 8.0 s"
    assert time_split(run, None) == (1.0, 10.0, 0.0, 0.0, 1.0)


def test_each_moment_counts_once():
    run = run_of(
        began(),
        requested("r1", at=1.0),
        replied("r1", 3.0),
        start("a", at=4.0),
        start("beside", at=4.0),
        done("beside", at=5.0),
        asked("q", "Go?", call="a", at=6.0),
        answered("q", True, at=14.0),
        requested("r2", at=15.0, parent="a"),
        replied("r2", 19.0),
        done("a", at=20.0),
    )
    assert time_split(run, 22.0)._asdict() == {"startup_s": 1, "model_s": 6, "tools_s": 4, "person_s": 8, "other_s": 3}
    assert critical_path(run) == {"r1", "a", "r2"}


def test_a_request_that_is_reported_late_or_restated_keeps_its_time_and_counts_once():
    events = [began(), start("a", at=5.0), done("a", at=6.0), requested("r", at=1.0), replied("r", 5.0)]
    assert time_split(run_of(*events), None) == (1.0, 4.0, 1.0, 0.0, 0.0)
    run = run_of(requested("r"), *(replied("r", float(n), input_tokens=9, output_tokens=n) for n in (1, 3)))
    assert (run.usage[:3], run.calls["r"].duration, run.by_model()[0].median_s) == ((9, None, 3), 3.0, 3.0)


def test_the_pause_before_the_users_next_message_is_the_persons():
    run = run_of(user_said("Hi"), requested("r"), replied("r", 2.0))
    assert run_words.waiting(run, 7.0) == "Waiting for a prompt… 5 s"
    run = fold(run, [user_said("More", 30.0)])
    assert time_split(run, 31.0) == (0.0, 2.0, 0.0, 28.0, 1.0)
    assert run_words.waiting(run, 31.0).startswith("Waiting for the agent")


def test_a_long_start_is_no_longer_called_one():
    run = run_of(began())
    assert [run_words.waiting(run, now) for now in (5.0, 30.0)] == ["Starting… 5 s", "No call or request yet… 30 s"]


def test_unknown_is_not_zero_and_a_partial_total_says_so():
    run = run_of(*RATE_LIMITED, requested("r2"), replied("r2"))
    assert (run.usage.input_tokens, run_words.usage_brief(run.usage)) == (None, "")
    run = fold(run, [requested("r3"), replied("r3", input_tokens=1200, output_tokens=30), priced("r3", 0.25)])
    assert run_words.usage_brief(run.usage) == "≥1.2k tokens · ≥~$0.25"
    assert run_words.usage_totals(run) == [
        ("tokens", "≥1,200 in, ≥30 out, not counting 1 request"),
        ("cost", "≥~$0.25 estimated at list prices, not counting 1 request"),
    ]


def test_a_stated_total_replaces_the_sum_of_its_own_run():
    def one_run(key):
        return [began(), requested(key), replied(key, input_tokens=5, output_tokens=1), ended(input_tokens=7)]

    assert run_of(*one_run("a"), *one_run("b")).usage[:3] == (14, None, 2)


def turns(count):
    for turn in range(count):
        sent = {"system": "Be brief."} if turn == 0 else {"previous_id": f"r{turn - 1}", "kept": turn}
        yield requested(f"r{turn}", messages=[message("user", f"turn {turn}")], **sent)
        yield replied(f"r{turn}")


def test_a_conversation_is_stored_once_and_read_whole():
    run = run_of(*turns(200), requested("fork", previous_id="r199", kept=2, messages=[message("user", "again")]))
    assert sum(len(call.request.messages) for call in run.calls.values()) == 201
    sent = conversation(run, run.calls["r199"])
    assert (sent.system, sent.missing) == ("Be brief.", 0)
    assert sent.earlier + sent.new == [message("user", f"turn {turn}") for turn in range(200)]
    assert conversation(run, run.calls["fork"]).earlier == sent.earlier[:2]


def test_a_conversation_says_how_much_of_it_is_no_longer_held():
    run = fold(Run(Limits(finished_calls=3)), turns(10))
    sent = conversation(run, run.calls["r9"])
    assert (len(sent.earlier), len(sent.new), sent.missing, sent.system) == (2, 1, 7, "Be brief.")


def test_statistics_cover_the_calls_that_were_dropped():
    events = [event for n in range(1, 102) for event in (start(str(n)), done(str(n), at=n / 10))]
    nested = [start("a", "ask"), requested("r", parent="a"), replied("r", 1.0, input_tokens=8, output_tokens=2)]
    run = fold(Run(Limits(finished_calls=5)), [*events, *nested, priced("r", 0.5), done("a", {"error": "no"}, 2.0)])
    assert [(each.name, *run_words.statistics_cells(each)) for each in run.by_tool() + run.by_model()] == [
        ("scan", "101", "0", "8:35", "5.1 s", "10.1 s", "", ""),
        ("ask", "1", "1", "2.0 s", "2.0 s", "2.0 s", "10", "~$0.50"),
        ("gpt-5", "1", "0", "1.0 s", "1.0 s", "1.0 s", "10", "~$0.50"),
    ]


@pytest.mark.parametrize("restart", [3.0, None])
def test_two_runs_in_one_file_each_have_their_end_though_the_clock_restarts(restart):
    first = [began("one", 100.0), start("a", at=100.0), ended(102.0, 130)]
    run = run_of(*first, began("two", restart), start("2/a", at=3.0), done("2/a", at=4.0), ended(6.0))
    assert [(call.state, call.duration) for call in run.calls.values()] == [("interrupted", 2.0), ("done", 1.0)]
    assert (wall_time(run, None), sum(time_split(run, None))) == (5.0, 5.0)
    assert [run_words.ending_of(end)[1] for end in (*run.earlier_runs, run.ending)] == [
        "Stopped before the end",
        "Finished",
    ]
