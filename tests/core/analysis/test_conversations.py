import json
from itertools import chain

from tests.support.cases import case, cases, graded
from tests.support.events import (
    done,
    ended,
    failed,
    message,
    replied,
    requested,
    run_of,
    start,
    user_said,
    wants,
    wrote,
)
from toolwatch import Run, fold
from toolwatch.core.analysis.conversation_narrowing import narrowed
from toolwatch.core.analysis.conversations import conversations
from toolwatch.core.model.run import Limits
from toolwatch.views.reports.summary import summary_lines
from toolwatch.views.reports.summary_json import summary_json
from toolwatch.views.wording.conversation_words import cells

ASK = [message("user", "Hello")]


def test_interleaved_conversations_each_get_their_own_figures():
    events = chain.from_iterable(zip(case(1), case(2, error="gone", answer="Denied", group="t"), strict=True))
    data = json.loads("".join(summary_json(run_of(*events, ended(3.0)))))
    assert data["conversations"][1] == {
        "id": "r2a",
        "title": "Decide on the refund of order 2",
        "group": "t",
        "requests": 2,
        "calls": 1,
        "failed": 1,
        "input_tokens": 302,
        "output_tokens": 30,
        "cost_usd": 0.75,
        "whole": {"tokens": True, "cost": True},
        "duration_s": 3.0,
        "answer": "Denied",
    }
    assert [request["conversation"] for request in data["requests"]] == ["r1a", "r2a", "r1a", "r2a"]


def test_the_rows_stay_right_when_old_calls_are_dropped_or_trimmed():
    events = list(cases(range(15), error=lambda n: "gone" if n == 1 else None))
    live = fold(Run(Limits(finished_calls=8, held_bytes=8_000)), events)
    assert live.dropped
    assert conversations(live) == conversations(run_of(*events))
    assert narrowed(live, "r0a") is None


def test_the_number_of_rows_is_bounded():
    run = fold(Run(Limits(finished_calls=8)), cases(range(100)))
    assert len(run.conversations) <= 16
    assert conversations(run)[-1].totals.number == run.conversations_begun == 100


def test_a_figure_that_lacks_a_request_is_a_lower_bound():
    (row,) = conversations(run_of(*case(1)[:-2], replied("r1b", 3.0)))
    assert (cells(row)["tokens"], cells(row)["cost"]) == ("≥110", "≥~$0.25")


def test_a_failed_request_counts_until_it_is_tried_again():
    events = [requested("a", messages=ASK), replied("a", error="busy", status=429)]
    assert [(row.state, row.totals.failed) for row in conversations(run_of(*events))] == [("error", 1)]
    events += [requested("b", previous_id="a", kept=1), wrote("b", "Hi"), replied("b")]
    assert [(row.state, row.totals.failed) for row in conversations(run_of(*events))] == [("done", 0)]


def test_a_call_that_fails_after_its_result_counts_once():
    (row,) = conversations(run_of(*case(1), failed("call-1")))
    assert (row.totals.calls, row.totals.failed) == (1, 1)


def test_a_call_that_nobody_asked_for_counts_only_if_the_reply_names_it():
    reply = [requested("a", messages=ASK), wrote("a", "print(scan())"), replied("a")]
    run = run_of(*reply, start("1", "scan"), done("1"), start("2", "fetch"), done("2"))
    assert [call.conversation for call in run.calls.values()] == ["a", "a", None]


def test_structured_output_is_the_answer():
    events = [requested("a", messages=ASK, forced_call=True), replied("a", calls=[wants("c", "Verdict", ok=True)])]
    assert conversations(run_of(*events))[0].answer == '{"ok": true}'


def test_tasks_that_follow_the_same_examples_are_told_apart():
    examples = [message("user", "1 + 1?"), message("assistant", "2")]
    run = run_of(
        requested("a", messages=[*examples, message("user", "2 + 2?")]),
        requested("b", previous_id="a", kept=1, messages=[examples[1], message("user", "3 + 3?")]),
    )
    assert [(row.totals.title, row.task) for row in conversations(run)] == [("1 + 1?", "2 + 2?"), ("1 + 1?", "3 + 3?")]


def test_a_transcript_takes_its_tasks_from_the_user_and_from_the_call_of_a_sub_agent():
    run = run_of(
        user_said("Fix the build"),
        requested("a", calls_reported=True),
        replied("a", calls=[wants("c", "Agent")]),
        start("c", "Agent", kind="find", prompt="Find the Makefile"),
        requested("b", parent="c", agent="find", calls_reported=True),
    )
    assert [row.task for row in conversations(run)] == ["Fix the build", "Find the Makefile"]
    assert list(narrowed(run, "a").calls) == ["a", "c", "b"]


def test_the_summary_lists_a_few_with_the_failed_first():
    lines = list(summary_lines(run_of(*cases(range(12), group="t{}".format), graded("t3", "failed"), ended(36.0))))
    table = lines[lines.index("12 conversations, those with failures first and then the dearest:") + 1 :]
    assert " ".join(table[1].split()) == "✗ 4 …refund of order 3 t3 failed 3 0 333 ~$0.75 3.0 s Approved"
    assert table[11] == "  … and 2 more"
    assert not any("conversation" in line for line in summary_lines(run_of(*case(1), ended())))
