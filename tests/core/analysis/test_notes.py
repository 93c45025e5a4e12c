from tests.support.events import (
    answered,
    asked,
    done,
    ended,
    exited,
    frame,
    progress,
    replied,
    requested,
    run_of,
    spawned,
    stack,
    start,
    wrote,
)
from toolwatch.core.analysis.notes import Notes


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


def test_a_call_is_not_silent_while_its_model_request_runs():
    events = start("a"), requested("r", parent="a")
    assert notes(60.0, *events) == {}
    assert notes(60.0, *events, wrote("r", "Then", at=20.0)) == {"r": ["silent 40 s"]}
    assert notes(60.0, *events, replied("r", at=50.0)) == {}


def test_a_silent_call_says_where_it_is_stuck():
    frames = (
        frame("/app/main.py", 3, "main"),
        frame("/app/db.py", 88, "connect"),
        frame("ssl.py", 9, "read", user=False),
    )
    events = start("a"), stack("a", *frames, at=15.0)
    assert notes(31.0, *events) == {"a": ["silent 31 s in db.py:88 connect"]}
    assert notes(40.0, *events, progress("a", "moved on", at=20.0)) == {"a": ["silent 20 s"]}
    assert notes(31.0, start("a"), stack("a", unavailable="a C call holds the GIL")) == {"a": ["silent 31 s"]}


def test_a_silent_call_names_the_subprocess_that_it_waits_for():
    events = start("a"), spawned("a", 12, ["/bin/sh", "-c", "make all"])
    assert notes(31.0, *events) == {"a": ["silent 31 s, waiting for make (pid 12)"]}
    assert notes(31.0, *events, exited("a", 12, at=1.0)) == {"a": ["silent 30 s"]}
