import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.events import done, ended, failed, priced, replied, requested, run_of, start, wants
from toolwatch.core.analysis.diff.comparison import compare
from toolwatch.values.json_data import portable, portable_arguments
from toolwatch.views.reports.diff import diff_json, diff_lines


def one_by_one(names, **where):
    """Untimed calls, one a letter. A capital letter fails."""
    for at, name in enumerate(names):
        key = f"{where}{at}"
        yield start(key, name.lower(), None, **where)
        yield failed(key, at=None) if name.isupper() else done(key, at=None)


def together(names):
    return [*(start(name, name, None) for name in names), *(done(name, at=None) for name in names)]


def difference(a, b):
    found = compare(run_of(*a, ended()), run_of(*b, ended())).first_difference
    return found and tuple(side.step and side.step.call.name for side in (found.a, found.b))


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("abc", "abc", None),
        ("", "", None),
        ("abc", "axc", ("b", "x")),
        ("abc", "acb", ("b", "c")),
        ("ab", "abc", (None, "c")),
        ("aab", "ab", ("a", "b")),
        ("a", "", ("a", None)),
    ],
)
def test_the_first_different_step(a, b, expected):
    assert difference(one_by_one(a), one_by_one(b)) == expected


def test_arguments_count_and_the_order_of_their_keys_does_not():
    assert difference([start("1", x=1, y=2)], [start("2", y=2, x=1)]) is None
    assert difference([start("1", x=1)], [start("1", x=2)]) == ("scan", "scan")


@pytest.mark.parametrize(
    ("value_with", "said"),
    [
        (lambda item: [0] * 250 + [item] + [0] * 50, "First difference"),
        (lambda item: "x" * 12_000 + item + "x" * 12_000, "First difference"),
        (lambda item: "x" * 500_000 + item + "x" * 500_000, "in 1 call the arguments or the result were too large"),
    ],
)
def test_long_arguments_that_differ_are_never_called_the_same(value_with, said):
    a, b = (run_of(start("1", **portable_arguments({"x": value_with(item)}))) for item in "ab")
    assert said in "\n".join(diff_lines(compare(a, b), "a", "b"))


def test_on_a_terminal_of_80_columns_no_line_is_wider_and_no_figure_is_lost():
    def run(seconds, tokens, steps):
        reply = replied("r", at=seconds, input_tokens=tokens, output_tokens=60)
        calls = (event for n in range(steps) for event in (start(str(n)), done(str(n), "a long result " * 20)))
        return run_of(requested("r"), reply, priced("r", tokens / 4e5), *calls, ended())

    comparison = compare(run(14.9, 21_000, 1), run(1.4, 131_000, 2))
    assert max(map(len, diff_lines(comparison, "a", "b"))) > 80
    lines = list(diff_lines(comparison, "a", "b", 80))
    assert max(map(len, lines)) <= 80
    assert "14.9 s → 1.4 s   21.1k → 131k" in lines[-1]


def test_long_results_that_differ_only_where_they_were_cut_are_said_to_be_partly_compared():
    a, b = (run_of(start("1"), done("1", portable("x" * 500_000 + item + "x" * 500_000))) for item in "ab")
    assert compare(a, b).partly_compared == 1


def test_calls_that_overlapped_in_either_run_have_no_order():
    assert difference([*together("abc"), *one_by_one("z")], [*together("cab"), *one_by_one("z")]) is None
    assert difference(together("abc"), one_by_one("cba")) is None
    assert difference(together("abc"), together("cxa")) == ("b", "x")
    assert difference([*together("ab"), *one_by_one("z")], [*one_by_one("z"), *together("ab")]) == ("a", "z")


def test_calls_of_one_reply_have_no_order_even_if_they_did_not_overlap():
    def reply(names):
        yield from (requested("r", calls_reported=True), replied("r", calls=[wants(name, name) for name in names]))
        for name in names:
            yield from (start(name, name), done(name))

    assert difference(reply("ab"), reply("ba")) is None


@given(st.lists(st.text("abAB", max_size=4), max_size=5), st.randoms(), st.sampled_from(["group", "pid"]))
def test_groups_and_processes_may_interleave_in_any_way(lanes, random, kind):
    def run():
        left = [
            list(one_by_one(names, **{kind: f"test {at}" if kind == "group" else at})) for at, names in enumerate(lanes)
        ]
        turns = [lane for lane in left for _ in lane]
        random.shuffle(turns)
        return run_of(*(lane.pop(0) for lane in turns), ended())

    comparison = compare(run(), run())
    assert (comparison.first_difference, comparison.changed_outcomes) == (None, [])


def test_a_pool_may_share_out_its_work_differently():
    a = [*one_by_one("ac", pid=1, group="worker 1"), *one_by_one("bd", pid=2, group="worker 2")]
    b = [*one_by_one("a", pid=3, group="worker 1"), *one_by_one("bcd", pid=4, group="worker 2")]
    assert difference(a, b) is None


def test_a_difference_is_reported_within_its_group_or_parent():
    def tests(second):
        return [*one_by_one("sa", group="one"), *one_by_one(second, group="two")]

    def nested(children):
        return [start("p", "agent"), *one_by_one(children, parent="p"), done("p"), *one_by_one("z")]

    assert difference(tests("sb"), tests("sx")) == ("b", "x")
    assert difference(nested("ab"), nested("ax")) == ("b", "x")
    assert difference(nested("ab"), nested("a")) == ("b", None)


@pytest.mark.parametrize(
    ("a", "b", "changes"),
    [
        ("ab", "aB", ["b: done, error"]),
        ("Aa", "a", ["a: error, done"]),
        ("Aa", "aA", []),
        ("xb", "yB", ["b: done, error"]),
    ],
)
def test_changed_outcomes(a, b, changes):
    pairs = compare(run_of(*one_by_one(a)), run_of(*one_by_one(b))).changed_outcomes
    assert [f"{first.name}: {first.state}, {second.state}" for first, second in pairs] == changes


def day(build_s, shelf, cost):
    return run_of(
        requested("r", "big"),
        replied("r", 1.0, input_tokens=1000 * build_s, output_tokens=0),
        priced("r", cost),
        start("1", "read", 1.0, path="a.txt"),
        done("1", "12 lines", 6.0),
        start("2", "scan", 6.0, shelf=shelf),
        done("2", "\x1b[2J3 boxes", 7.0),
        start("3", "build", 7.0),
        (done if build_s < 5 else failed)("3", "linked" if build_s < 5 else "no rule", 7.0 + build_s),
        ended(7.0 + build_s),
    )


def test_the_text():
    assert "\n".join(diff_lines(compare(day(2, "north", 0.1), day(9, "south", 0.4)), "old.jsonl", "new.jsonl")) == TEXT


def test_a_wide_name_keeps_the_columns_in_line():
    run = run_of(*together(["検索", "scan"]), ended())
    assert set(list(diff_lines(compare(run, run), "a", "b"))[-2:]) == {"  検索           1", "  scan           1"}


def test_the_json():
    data = json.loads(diff_json(compare(day(2, "north", 0.1), run_of(*one_by_one("x")))))
    assert data["first_difference"] == {
        "a": {"name": "read", "arguments": {"path": "a.txt"}},
        "b": {"name": "x", "arguments": {}},
    }
    assert (list(data), list(data["tools"])) == (
        ["differs", "changes", "groups", "first_difference", "partly_compared", "tools"],
        ["read", "build", "scan", "x"],
    )
    assert data["tools"]["x"] == {
        "a": {"calls": 0, "failed": 0, "time_s": 0},
        "b": {"calls": 1, "failed": 0, "time_s": None},
    }


TEXT = """\
A  old.jsonl
   ✓ Finished · 3 done · 9.0 s · 2.0k tokens · ~$0.10
B  new.jsonl
   ✓ Finished · 2 done · 1 failed · 16.0 s · 9.0k tokens · ~$0.40

First difference: call 2
     ✓ read a.txt — 12 lines
  A▶ ✓ scan north — 3 boxes
  A  ✓ build — linked
  B▶ ✓ scan south — 3 boxes
  B  ✗ build — no rule
  shelf differs:
    A  "north"
    B  "south"

Outcome changed in 1 call
  build
    A  ✓ linked
    B  ✗ no rule

By tool, A → B   calls   failed   time
  build          1       0 → 1    2.0 s → 9.0 s (+7.0 s)
  read           1       0        5.0 s
  scan           1       0        1.0 s

By model, A → B   requests   time    tokens                cost
  big             1          1.0 s   2.0k → 9.0k (+7.0k)   ~$0.10 → ~$0.40"""
