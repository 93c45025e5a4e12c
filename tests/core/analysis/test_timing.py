import pytest

from tests.support.events import done, progress, run_of, start
from toolwatch.core.analysis.timing import critical_path, time_left, time_split


def left(now, *steps):
    run = run_of(start("a"), *(progress("a", at=at, progress=fraction) for at, fraction in steps))
    return time_left(run.calls["a"], now)


def test_steps_a_minute_apart_give_an_estimate_that_counts_down_between_them():
    assert left(120.0, (60.0, 0.1), (120.0, 0.2)) == pytest.approx(480)
    assert left(150.0, (60.0, 0.1), (120.0, 0.2)) == pytest.approx(450)


def test_a_bar_that_starts_again_is_measured_afresh():
    assert left(101.0, (100.0, 0.9), (101.0, 0.0)) is None
    assert left(102.0, (100.0, 0.9), (101.0, 0.0), (102.0, 0.5)) == pytest.approx(1)


def test_totals_count_a_parent_only_while_no_child_runs_and_the_path_skips_what_ran_beside():
    run = run_of(
        start("long"),
        start("beside", at=1.0),
        done("beside", at=2.0),
        done("long", at=4.0),
        start("parent", at=6.0),
        start("child", at=7.0, parent="parent"),
        done("child", at=8.0),
        done("parent", at=9.0),
    )
    assert (run.timing.peak, run.timing.tool_s, time_split(run, None).tools_s) == (2, 8.0, 7.0)
    assert [call.id for call in run.slowest[:2]] == ["long", "parent"]
    assert critical_path(run) == {"long", "parent", "child"}
