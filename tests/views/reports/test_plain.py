import pytest
from hypothesis import given

from tests.support.events import (
    done,
    ended,
    event_lists,
    failed,
    frame,
    is_clean,
    printed,
    progress,
    replied,
    requested,
    stack,
    start,
    tool_result,
    wants,
    wrote,
)
from toolwatch import Run, StreamingConfig
from toolwatch.core.fold.fold import fold_checked
from toolwatch.protocol.checking import checked
from toolwatch.views.reports.plain import PlainLog


class Log:
    def __init__(self, style="feed", shared=()):
        self.plain, self.run = PlainLog(StreamingConfig(style), shared), Run()

    def __call__(self, now, *batch):
        batch = list(filter(None, map(checked, batch)))
        before, self.run = self.run, fold_checked(self.run, batch)
        return self.plain.lines(before, batch, self.run, now)


def test_a_line_as_each_call_starts_and_ends():
    events = [start("a", path="[/]"), start("b", "fetch", parent="a"), failed("b", at=1.0), done("a", "ok", at=2.0)]
    assert Log()(2.0, *events, done("a"), start("c", "slow", at=2.0), ended(at=3.0)) == [
        "⏳ scan  ([/])",
        "  ⏳ fetch",
        "  ✗ fetch — boom  (1.0 s)",
        "✓ scan — ok  ([/], 2.0 s)",
        "⏳ slow",
        "✗ slow — interrupted  (1.0 s)",
    ]


def test_progress_comes_once_a_second_and_the_last_is_not_lost():
    log = Log()
    steps = [progress("a", f"\x1b[31mstep {n}\x1b[0m", at=n / 100, progress=n / 100) for n in range(1, 51)]
    assert log(0.5, start("a"), *steps) == ["⏳ scan", "⏳ scan — step 1  (1%)"]
    assert log(1.5) == ["⏳ scan — step 50  (50%)"]


def prints(text, **more):
    return progress("a", text, printed=True, stream="stdout", **more)


def test_a_printed_line_that_takes_a_moment_is_written_once():
    log = Log()
    assert log(0.0, start("a"), prints("compiling\r"), printed("loading\r")) == ["⏳ scan"]
    assert log(1.0) == log(2.0, prints("compiling.\r")) == []
    assert log(2.5, prints("compiling. ok\n"), printed("loading ok\n")) == ["   scan │ compiling. ok", "loading ok"]
    assert log(6.0) == []


def test_a_slow_printed_line_is_shown_on_the_way_but_no_text_twice():
    log = Log()
    log(0.0, start("a"), prints("10%\r"))
    assert log(3.0, prints("40%\r")) == ["   scan │ 40%"]
    assert log(4.0, prints("100%\r")) == []
    assert log(6.0) == ["   scan │ 100%"]
    assert log(9.5) == log(10.0, prints("100%\n")) == []


def test_a_bar_that_never_ends_its_line_leaves_its_last_state():
    lines = Log()(0.0, start("a"), prints("100%\r"), printed("saved\r"), done("a", "ok"), ended())
    assert lines == ["⏳ scan", "   scan │ 100%", "✓ scan — ok  (0 ms)", "saved"]


def test_a_line_of_the_log_does_not_continue_the_programs_own():
    log = Log(shared=["stdout"])
    log(0.0, start("a"), prints("whole\n", delivered=True))
    assert log(1.0, prints("waiting\r", delivered=True), start("b", "fetch")) == ["", "⏳ fetch"]
    assert log(2.0, start("c", "sort")) == ["⏳ sort"]


def test_what_the_script_prints_is_never_paced():
    lines = [progress("a", f"{n}\n", printed=True, stream="stderr") for n in range(3)]
    assert Log()(0.0, start("a"), *lines, printed("bye\n"))[1:] == ["   scan │ 0", "   scan │ 1", "   scan │ 2", "bye"]


def test_quiet_gets_a_sign_of_life_ever_less_often():
    log = Log()
    log(0.0, start("a"))
    said = {now: lines for now in range(1, 40) if (lines := log(float(now)))}
    assert list(said) == [5, 15, 35]
    assert said[15] == ["… still running: scan 0:15 (silent 15 s)"]


def test_the_line_style_names_the_tool():
    assert Log("line")(0.0, start("a", "web_search"), progress("a", "page 1")) == ["🤔 Running web_search..."]


@pytest.mark.parametrize("size", [1, 3, 99])
def test_requests_and_inferred_calls_are_written_in_order_however_they_are_batched(size):
    events = [
        requested("r1"),
        replied("r1", 0.5, "Slow down", 429),
        requested("r2", at=1.5, previous_id="r1"),
        replied("r2", 2.0, calls=[wants("x", shelf="north"), wants("y", "save")], input_tokens=1200, output_tokens=8),
        start("y", "save", at=2.0),
        done("y", at=2.5),
        requested("r3", at=3.0, messages=[tool_result("x", "12 boxes"), tool_result("y", "ok")]),
        wrote("r3", "Twelve.", 3.5),
        replied("r3", 4.0, calls=[wants("z", "never_run")]),
        ended(4.0),
    ]
    log = Log()
    assert [line for at in range(0, len(events), size) for line in log(4.0, *events[at : at + size])] == [
        "⏳ #1 ◆ gpt-5",
        "✗ #1 ◆ gpt-5 — 429 Slow down  (0.5 s)",
        "⏳ #2 ◆ gpt-5  (attempt 2 after 1.0 s)",
        "✓ #2 ◆ gpt-5 — asks for scan, save  (1.2k in · 8 out, 0.5 s)",
        "⏳ save",
        "✓ save  (0.5 s)",
        "✓ scan — 12 boxes  (north, 1.0 s, inferred, time of a batch of 2)",
        "⏳ #3 ◆ gpt-5",
        "✓ #3 ◆ gpt-5 — asks for never_run  (1.0 s)",
    ]


def test_the_sign_of_life_names_the_model():
    log = Log()
    log(0.0, requested("r"), wrote("r", "hm", reasoning=True))
    assert log(6.0) == ["… 0:06 gpt-5 is thinking… 6 s"]


def test_a_stack_is_written_when_it_has_changed():
    log, taken = Log(), stack("a", frame("db.py", 88, "connect"))
    assert log(1.0, start("a"), taken) == ["⏳ scan", "… stack of scan:", "    db.py:88 in connect"]
    assert log(2.0, taken) == []


@pytest.mark.parametrize(("shared", "lines"), [({"stdout"}, []), ({"stderr"}, ["⏳ scan — 1"])])
def test_delivered_text_is_not_repeated_in_its_own_file(shared, lines):
    marks = {"printed": True, "delivered": True, "stream": "stdout"}
    console = printed("bye\n")
    console.metadata |= marks
    assert Log(shared=shared)(0.0, start("a"), progress("a", "1\n", **marks), console)[1:] == lines


def test_output_that_a_tool_captured_is_paced_like_progress():
    lines = [progress("a", f"{n}\n", captured=True, stream="stdout") for n in range(3)]
    assert Log()(0.0, start("a"), *lines) == ["⏳ scan", "⏳ scan — 0"]


@given(event_lists, event_lists)
def test_no_event_raises_or_gets_a_control_code_out(first, then):
    log = Log()
    assert all(is_clean(line) and "\n" not in line for line in log(1.0, *first) + log(50.0, *then) + log(99.0))
