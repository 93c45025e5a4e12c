import asyncio
import io
import sys
from contextlib import contextmanager, redirect_stderr

import pytest

pytest.importorskip("tqdm")

from tqdm import auto, tqdm, trange

from tests.probe.adapters.watching import watching
from toolwatch import tool_call


@contextmanager
def in_a_call():
    with watching() as watched, tool_call("count"):
        yield watched


@pytest.mark.parametrize("bar", [lambda n, **options: tqdm(range(n), **options), trange, auto.trange])
def test_a_loop_drives_the_bar_and_writes_nothing(capsys, bar):
    with in_a_call() as watched:
        assert list(bar(4, mininterval=0, miniters=1)) == [0, 1, 2, 3]
    assert sorted(set(watched.fractions)) == [0, 0.25, 0.5, 0.75, 1]
    assert (watched.lines, capsys.readouterr().err) == ([], "")


def left_early():
    for number in trange(10, mininterval=60):
        if number == 3:
            break


def dropped():
    tqdm(total=10, mininterval=60).update(3)


def left_open():
    bar = tqdm(total=10, mininterval=60)
    bar.update(3)
    return bar


def never_drawn():
    with tqdm(total=10, delay=60) as bar:
        bar.update(3)


@pytest.mark.parametrize("tool", [left_early, dropped, left_open, never_drawn])
def test_the_last_fraction_is_the_true_one(tool):
    with watching() as watched, tool_call("count") as call:
        call.kept = tool()
    assert watched.calls[0].fraction == 0.3


def test_the_outer_of_nested_bars_leads_and_the_next_starts_again():
    with in_a_call() as watched:
        for _ in trange(2, mininterval=0):
            list(trange(5, mininterval=0, leave=False))
        assert sorted(watched.fractions) == watched.fractions
        assert set(watched.fractions) == {0, 0.5, 1}
        left_early()
    assert watched.calls[0].fraction == 0.3


def test_with_no_total_one_line_counts():
    with in_a_call() as watched:
        list(tqdm(iter(range(50)), desc="rows", mininterval=0))
    assert (watched.fractions, watched.lines[-1], len(watched.calls[0].output)) == ([], "rows: 50 it\r", 1)


@pytest.mark.parametrize("total", [None, 0, float("inf")])
def test_a_bar_that_is_reset_to_no_total_leaves_no_fraction(total):
    with in_a_call() as watched, tqdm(total=4, mininterval=0) as bar:
        bar.update(3)
        assert watched.calls[0].fraction == 0.75
        bar.total = total
        bar.reset()
        assert watched.calls[0].fraction is None


def test_a_disabled_bar_shows_nothing_and_hides_no_other():
    with in_a_call() as watched:
        for _ in trange(2, disable=True):
            assert watched.fractions[:-2] == []
            left_early()
    assert watched.fractions == [0, 0.3, 0, 0.3]


def test_concurrent_calls_have_a_bar_each():
    async def count(upto):
        with tool_call("count"), auto.tqdm(total=4) as bar:
            for _ in range(upto):
                await asyncio.sleep(0)
                bar.update()

    async def main():
        await asyncio.gather(count(1), count(3))

    with watching() as watched:
        asyncio.run(main())
    assert [call.fraction for call in watched.calls] == [0.25, 0.75]


def test_outside_a_call_or_on_the_programs_own_file_it_draws_as_ever(capsys):
    given, redirected = io.StringIO(), io.StringIO()
    with watching() as watched:
        list(trange(3))
        with tool_call("count"):
            list(trange(3, file=given))
            with redirect_stderr(redirected):
                list(trange(3))
    assert all("3/3" in text for text in (capsys.readouterr().err, given.getvalue(), redirected.getvalue()))
    assert watched.fractions == []


def test_standard_output_keeps_its_bar_and_messages(capsys):
    with in_a_call() as watched:
        for _ in trange(1, file=sys.stdout):
            tqdm.write("half way")
    written = capsys.readouterr().out
    assert "half way\n" in written
    assert "1/1" in written
    assert watched.calls[0].fraction == 1
