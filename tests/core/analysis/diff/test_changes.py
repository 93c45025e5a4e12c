import json
from random import Random

import pytest

from tests.support.cases import case, cases, graded
from tests.support.events import ended, message, replied, requested, run_of, said, user_said, wrote
from toolwatch.core.analysis.diff.comparison import compare
from toolwatch.views.reports.diff import diff_json, diff_lines

FORTY = list(range(40))
SHUFFLED = Random(0).sample(FORTY, 40)
TOOL = {"name": "look_up", "description": "Find an order"}
EDITED_TOOL = TOOL | {"description": "Find a parcel"}


def compared(a, b):
    return compare(run_of(*a, ended()), run_of(*b, ended()))


def changes(a, b):
    return [(change["kind"], change["a"], change["b"]) for change in json.loads(diff_json(compared(a, b)))["changes"]]


@pytest.mark.parametrize(
    ("key", "a", "b", "kind"),
    [
        ("model", "big", "small", "model"),
        ("system", "Be kind", "Be strict", "system"),
        ("settings", {"temperature": 0}, {"temperature": 1}, "settings"),
        ("task", "Refund it", "Something else altogether", "prompt"),
        ("result", "in stock", "sold out", "result"),
        ("answer", "Approved", "Denied", "answer"),
    ],
)
def test_each_change_is_listed_once(key, a, b, kind):
    assert changes(case(1, **{key: a}), case(1, **{key: b})) == [(kind, a, b)]
    assert compared(case(1, **{key: a}), case(1, **{key: b})).differs


def test_tools_are_compared_by_name_in_any_order():
    other = {"name": "pay"}
    assert changes(case(1, tools=[TOOL, other]), case(1, tools=[other, TOOL])) == []
    expected = [("tools", TOOL, EDITED_TOOL), ("tools", None, other)]
    assert changes(case(1, tools=[TOOL]), case(1, tools=[EDITED_TOOL, other])) == expected


def test_a_recording_without_settings_says_nothing_about_them():
    assert changes(case(1), case(1, settings={"temperature": 1})) == []


def test_cases_in_another_order_do_not_differ():
    assert not compared(cases(FORTY), cases(SHUFFLED)).differs


def test_equal_tasks_meet_those_that_went_the_same_way():
    alike = {"task": "Pick one", "answer": "number {}".format}
    assert not compared(cases(FORTY, **alike), cases(SHUFFLED, **alike)).differs


def test_two_cases_that_swapped_their_steps_differ():
    assert compared([*case(1, task="x"), *case(2, task="y")], [*case(2, task="x"), *case(1, task="y")]).differs


def test_an_edit_to_a_template_is_shown_once_with_the_answer_that_it_changed():
    a = cases(FORTY, task="Be kind about order {}".format)
    b = cases(SHUFFLED, task="Be strict about order {}".format, answer=lambda n: "Denied" if n == 7 else "Approved")
    assert list(diff_lines(compared(a, b), "a", "b"))[5:11] == [
        f'Prompt, from request 1, in "Be strict about order {SHUFFLED[0]}" and 39 more conversations',
        f"  Be [-kind-]{{+strict+}} about order {SHUFFLED[0]}",
        'Answer, in "Be strict about order 7"',
        "  [-Approved-]{+Denied+}",
        "",
        "The same steps: both runs made the same 40 tool calls.",
    ]


def test_tasks_that_were_each_edited_in_their_own_way_are_paired():
    a = ["Refund the red lamp", "Cancel my flight to Oslo", "What is the time"]
    b = ["Refund the blue lamp", "Please cancel my flight to Oslo", "What is the time"]
    found = changes(cases([0, 1, 2], task=a.__getitem__), cases([2, 1, 0], task=b.__getitem__))
    assert found == [("prompt", a[1], b[1]), ("prompt", a[0], b[0])]


def test_a_case_that_only_one_run_has():
    assert changes(cases([1, 2]), cases([1])) == [("prompt", "Decide on the refund of order 2", None)]


def test_a_retry_is_no_change():
    ask = [message("user", "Hello")]
    once = [requested("a", messages=ask), wrote("a", "Hi"), replied("a")]
    twice = [once[0], replied("a", error="busy", status=429), requested("b", previous_id="a", kept=1)]
    assert not compared(once, [*twice, wrote("b", "Hi"), replied("b")]).differs


def test_answers_are_compared_where_no_request_was_seen():
    assert changes([said("yes")], [said("no")]) == [("answer", "yes", "no")]


def test_a_failed_test_or_another_exit_code_is_a_difference():
    comparison = compared([graded("t", "passed")], [graded("t", "failed")])
    assert comparison.differs
    assert "  t: passed → failed" in diff_lines(comparison, "a", "b")
    assert compare(run_of(ended()), run_of(ended(exit_code=1))).differs


def test_later_messages_of_a_transcript_are_compared():
    def session(*typed):
        for key in typed:
            yield from (user_said(key), requested(key, calls_reported=True), wrote(key, "OK"), replied(key))

    assert changes(session("build", "test"), session("build", "ship")) == [("prompt", "test", "ship")]


def test_edited_examples_that_many_prompts_share_are_one_change():
    def prompts(example):
        yield requested("0", messages=[message("user", example), message("user", "0")])
        for n in range(1, 5):
            yield requested(str(n), previous_id=str(n - 1), kept=1, messages=[message("user", str(n))])

    assert changes(prompts("Be kind"), prompts("Be strict")) == [("prompt", "Be kind", "Be strict")]
