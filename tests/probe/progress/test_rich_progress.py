import io

import pytest

pytest.importorskip("rich")

from rich.console import Console
from rich.progress import Progress, track

from tests.probe.adapters.watching import watching
from toolwatch import tool_call


def new_progress(**options):
    return Progress(console=Console(file=io.StringIO()), auto_refresh=False, **options)


def test_track_fills_the_bar_and_rich_still_draws():
    console = Console(file=io.StringIO())
    with watching() as watched, tool_call("count"):
        assert list(track(range(4), "rows", console=console)) == [0, 1, 2, 3]
    assert (watched.fractions[0], watched.fractions[-1]) == (0, 1)
    assert "100%" in console.file.getvalue()


def test_a_fast_loop_sends_few_events_and_its_last_fraction_is_true():
    with watching() as watched, tool_call("count"), new_progress() as progress:
        task = progress.add_task("rows", total=10_000)
        for _ in range(3_000):
            progress.advance(task)
    assert watched.calls[0].fraction == 0.3
    assert len(watched.fractions) < 300


def test_the_oldest_unfinished_task_leads():
    with watching() as watched, tool_call("count"), new_progress() as progress:
        progress.update(progress.add_task("first", total=2), completed=2)
        progress.update(progress.add_task("outer", total=4), completed=1)
        progress.remove_task(progress.add_task("inner", total=10, completed=9))
    assert watched.calls[0].fraction == 0.25


def test_calls_that_share_a_display_have_a_bar_each():
    with watching() as watched, new_progress() as progress:
        progress.add_task("outside any call", total=10)
        for done in (1, 3):
            with tool_call("count"):
                progress.update(progress.add_task("rows", total=4), completed=done)
    assert [call.fraction for call in watched.calls] == [0.25, 0.75]


def test_with_no_total_one_line_counts_and_a_disabled_display_shows_nothing():
    with watching() as watched, tool_call("count"):
        new_progress(disable=True).add_task("hidden", total=4, completed=1)
        progress = new_progress()
        progress.advance(progress.add_task("rows", total=None), 50)
    assert (watched.fractions, watched.lines[-1]) == ([], "rows: 50\r")
