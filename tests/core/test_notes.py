from tests.support.events import answered, asked, done, ended, progress, run_of, start
from toolwatch.core.notes import Notes


def notes(now, *events):
    run = run_of(*events)
    return {call.id: said for call in run.calls.values() if (said := Notes(run, now).on(call))}


def test_a_call_is_silent_from_15_seconds_after_its_last_event():
    events = start("a"), progress("a", progress=0.1, at=10.0)
    assert notes(24.9, *events) == {}
    assert notes(41.5, *events) == {"a": ["silent 31 s"]}
    assert notes(99.0, *events, done("a", at=50.0)) == {}
    assert notes(99.0, *events, ended(at=50.0)) == {"a": ["silent 40 s"]}


def test_a_parent_is_not_silent_while_a_descendant_is_heard():
    family = start("a", "top"), start("b", "middle", parent="a"), start("c", "leaf", parent="b")
    assert notes(30.0, *family, progress("c", "busy", at=29.0)) == {}
    assert notes(30.0, *family, done("c", at=29.0)) == {}
    assert notes(30.0, *family).keys() == {"a", "b", "c"}


def test_waiting_for_a_person_is_not_silence():
    events = start("a", "top"), start("b", parent="a"), asked("q", "Go?", call="b")
    assert notes(100.0, *events) == {}
    assert notes(100.0, *events, answered("q", True, at=99.0)) == {}


def test_a_repeat_is_noted_from_the_third_time_whatever_the_order_of_arguments():
    events = start("a", x=1, y=2), start("b", y=2, x=1), start("c", x=9, y=2), start("d", "other", x=1, y=2)
    assert notes(0.0, *events, start("e", x=1, y=2)) == {"e": ["same call ×3"]}
