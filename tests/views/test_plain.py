from hypothesis import given

from tests.support.events import done, ended, event_lists, failed, is_clean, printed, progress, start
from toolwatch import Run, StreamingConfig
from toolwatch.core.checking import checked
from toolwatch.core.fold import fold_checked
from toolwatch.views.plain import PlainLog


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


@given(event_lists, event_lists)
def test_no_event_raises_or_gets_a_control_code_out(first, then):
    log = Log()
    assert all(is_clean(line) and "\n" not in line for line in log(1.0, *first) + log(50.0, *then) + log(99.0))
