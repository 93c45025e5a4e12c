from copy import deepcopy
from functools import reduce
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.events import (
    answered,
    asked,
    done,
    ended,
    event_lists,
    failed,
    progress,
    run_of,
    said,
    start,
    texts,
    usual_events,
)
from toolwatch import Run, StreamEvent, fold, merge_progress_line, render_progress
from toolwatch import StreamEventType as Type
from toolwatch.core.analysis.timing import time_split, wall_time
from toolwatch.core.model.run import UNLIMITED, Limits

TIGHT = Limits(finished_calls=2, call_lines=2, console_lines=2, line_chars=5, held_bytes=800, reply_chars=5)
limits = st.sampled_from([Limits(), TIGHT])


def output(*texts):
    return run_of(start("a"), *(progress("a", text) for text in texts)).calls["a"].output


@given(event_lists, event_lists, limits)
def test_folding_changes_neither_the_run_nor_the_events(first, then, limits):
    run = fold(Run(limits), first)
    before = deepcopy(run), repr(then)
    fold(run, then)
    assert (run, repr(then)) == before


@given(event_lists, st.lists(st.integers(0, 25)), limits)
def test_any_split_into_batches_gives_the_same_run(events, cuts, limits):
    batches = [events[a:b] for a, b in pairwise([0, *sorted(cuts), len(events)])]
    assert reduce(fold, batches, Run(limits)) == fold(Run(limits), events)


@given(st.lists(st.builds(progress, st.sampled_from("abc"), texts), min_size=10, max_size=40), limits)
def test_a_burst_folds_as_its_events_do_one_by_one(burst, limits):
    events = [start("a"), start("b"), done("b"), *burst]
    assert reduce(fold, ([event] for event in events), Run(limits)) == fold(Run(limits), events)


@given(st.lists(usual_events, max_size=25), st.integers(0, 9), st.integers(0, 40))
def test_the_feed_is_the_compositors(events, max_lines, max_line_chars):
    caps = {"max_lines": max_lines, "max_line_chars": max_line_chars}
    assert run_of(*events).render(**caps) == render_progress(reduce(merge_progress_line, events, []), **caps)


@given(event_lists)
def test_nothing_runs_after_the_end_and_each_line_agrees_with_its_call(events):
    run = run_of(*events, ended())
    assert "⏳" not in {line[0] for line in run.render(max_lines=0).splitlines()}
    tools = [call for call in run.calls.values() if call.kind == "tool"]
    assert (sum(run.counts.values()), run.requests, run.running) == (len(tools), len(run.calls) - len(tools), {})
    assert all(run.lines[call.id].state == ("error" if call.failed else "done") for call in tools)


@given(event_lists)
def test_the_time_split_adds_up_to_the_wall_time(events):
    run = run_of(*events, ended())
    split = time_split(run, None)
    assert min(split) >= 0 and sum(split) == pytest.approx(wall_time(run, None), abs=1e-3)


@given(event_lists)
def test_the_limits_hold(events):
    run = fold(Run(TIGHT), events)
    assert len(run.calls) - len(run.running) <= 2
    held_bytes = sum(call.output.size + call.value_bytes for call in run.calls.values())
    assert held_bytes == run.bookkeeping.call_bytes <= 600
    for held in (run.console, *(call.output for call in run.calls.values())):
        assert len(list(held)) == len(held) <= 2
        assert all(len(line) <= 5 for line in held.plain_lines())


def test_an_unknown_type_changes_nothing():
    assert run_of(start("a"), StreamEvent("new"), StreamEvent(Type.FIRST_TOKEN)) == run_of(start("a"))


def test_overlapping_calls_of_one_tool_end_in_any_order():
    run = run_of(*map(start, "abc"), done("c", 3, at=1.0), failed("b", at=2.0), done("a", 1, at=3.0))
    calls = [(call.state, call.result, call.duration) for call in run.calls.values()]
    assert calls == [("done", 1, 3.0), ("error", None, 2.0), ("done", 3, 1.0)]


def test_an_end_with_no_start_is_a_row_with_no_duration_and_a_second_end_adds_none():
    run = run_of(done("a", "ok", at=5.0), done("a", at=6.0))
    assert (run.total, run.calls["a"].result, run.calls["a"].duration) == (1, "ok", None)


def test_late_progress_leaves_a_finished_call_finished():
    call = run_of(start("a"), progress("a", progress=0.5), done("a"), progress("a", progress=0.1)).calls["a"]
    assert (call.state, call.fraction) == ("done", 0.5)


@pytest.mark.parametrize(
    ("given", "fraction"),
    [(-1, 0.0), (7, 1.0), (float("nan"), 0.25), (float("inf"), 0.25), ("50%", 0.25), (None, 0.25)],
)
def test_a_wrong_fraction_is_clamped_or_ignored(given, fraction):
    run = run_of(start("a"), progress("a", progress=0.25), progress("a", progress=given))
    assert run.calls["a"].fraction == fraction


@pytest.mark.parametrize(
    ("texts", "lines"),
    [
        (["10%\r", "20%\r", "ok\r\n"], ["ok"]),
        (["a\nb", "c\n"], ["a", "b", "c"]),
        (["100%\r", "\n", "next"], ["100%", "next"]),
        (["ab\bc", "x\ty"], ["ac", "x   y"]),
        (["\x1b[31mred\x1b[0m\x1b[K"], ["\x1b[31mred\x1b[0m"]),
        (["\x1b[3", "1mred\x1b[0m\x1b[K"], ["\x1b[31mred\x1b[0m"]),
        (["\x1b[31mone\ntwo\x1b[0m\nthree"], ["\x1b[31mone", "\x1b[31mtwo\x1b[0m", "three"]),
        (["a\x1b]0;title\x07b\x1b[2J\x9b2Jc\x00\x07\ud800"], ["abc\ufffd"]),
        ([b"bytes \xff", {"n": 1}], ["bytes \ufffd", '{"n": 1}']),
    ],
)
def test_output_keeps_colours_and_applies_or_drops_every_other_code(texts, lines):
    assert list(output(*texts)) == lines


def test_the_end_of_a_long_output_is_kept():
    held = output("noise\n" * 5000, "x" * 20_000 + " the real error")
    assert (len(held), held.dropped, len(held[-1])) == (2000, 3001, 10_000)
    assert held[-1].endswith("the real error")


def test_past_the_budget_successes_give_up_their_output_before_failures():
    events = [progress("bad", "line\n" * 300), failed("bad"), progress("good", "line\n" * 2000), done("good")]
    run = fold(Run(Limits(held_bytes=180_000)), [*events, progress("running", "line\n" * 300)])
    assert [len(call.output) for call in run.calls.values()] == [300, 200, 300]


def test_the_oldest_successes_go_first_and_the_counts_stay_exact():
    events = [start("long"), start("bad"), failed("bad"), *(done(str(n)) for n in range(10_050))]
    run = run_of(*events)
    assert run.counts == {"running": 1, "done": 10_050, "error": 1, "interrupted": 0}
    assert (len(run.calls), list(run.calls)[:3]) == (10_001, ["long", "bad", "51"])
    assert len(fold(Run(UNLIMITED), events).calls) == 10_052


def test_a_bar_that_is_reset_to_no_total_has_no_fraction():
    assert run_of(start("a"), progress("a", progress=0.5), progress("a", no_fraction=True)).calls["a"].fraction is None


@pytest.mark.parametrize("order", [1, -1])
def test_an_approval_that_has_its_calls_id_leaves_the_call_running(order):
    run = run_of(*[start("a"), asked("a", "Go?", call="a")][::order])
    assert run.questions["a"].call == "a"
    run = fold(run, [answered("a", True)])
    assert (run.calls["a"].state, sorted(run.render().split("\n")), run.questions) == (
        "running",
        ["⏳ scan", "✓ Go?"],
        {},
    )


def test_an_error_about_no_call_is_the_runs():
    run = run_of(start("a"), failed(None, "out of credit"))
    assert (run.error, run.calls["a"].state) == ("out of credit", "running")


def test_the_answer_is_the_last_reply_of_the_main_agent():
    end, thought = StreamEvent(Type.STREAM_END), StreamEvent(Type.DELTA_TEXT, content="hm", is_reasoning=True)
    run = run_of(said("Looking."), end, said("All "), said("done."), end, thought, said("mine", parent_id="a"))
    assert (run.answer, run.over) == ("All done.", False)


@given(st.lists(st.integers(0, 90), max_size=8), st.sampled_from([1, 31, 32, 33, 100]))
def test_the_output_held_is_always_the_last_lines(bursts, limit):
    run, sent = Run(Limits(call_lines=limit)), []
    for burst in bursts:
        lines = [str(len(sent) + n) for n in range(burst)]
        run, sent = fold(run, [start("a"), *(progress("a", line) for line in lines)]), sent + lines
        held = run.calls["a"].output
        assert list(held) == [held[at] for at in range(len(held))] == sent[-limit:]
        assert held.dropped + len(held) == len(sent) and held.size <= (limit + 64) * 67
