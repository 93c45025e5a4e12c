"""The order of the lists of calls."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.events import done, event_lists, run_of, start
from toolwatch.views.app.calls.order import running_first, start_order


@settings(max_examples=100)
@given(event_lists, st.integers(1, 3))
def test_every_call_is_listed_once(events, height):
    run = run_of(*events)
    for listing in (running_first(run, run.calls, height), start_order(run.calls)):
        assert sorted(key for key, _ in listing.page(0, 1_000)) == sorted(run.calls)


def test_finished_children_make_way_for_running_work_only_when_there_is_no_room():
    run = run_of(start("a"), start("a1", parent="a"), done("a1"), start("b"), start("old"), done("old"))
    assert running_first(run, run.calls, 3).page(0, 9) == [("a", 0), ("a1", 1), ("b", 0), ("old", 0)]
    assert running_first(run, run.calls, 2).page(0, 9) == [("a", 0), ("b", 0), ("old", 0), ("a1", 0)]
