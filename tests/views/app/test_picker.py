import asyncio
import threading
from datetime import datetime

import pytest

from toolwatch.core.model.run import Ending
from toolwatch.core.model.run_entry import RunEntry
from toolwatch.core.model.statistics import Usage
from toolwatch.views.app.picker import Picker

NOW = datetime(2026, 3, 12, 15, 30).timestamp()


def run(title, minutes_ago, exit_code=0, cwd="/shop", **fields):
    ending = Ending("", exit_code, None, False, 0)
    return RunEntry(title, "toolwatch", title, NOW - 60 * minutes_ago, cwd, **{"ending": ending, **fields})


ENTRIES = [
    run("uvicorn app:app --reload", 3, live=True, ending=None),
    RunEntry("cart", "claude", "Fix the rounding of cart totals [b]again[/b]", NOW - 900, "/shop", True, wall_s=840),
    run("pytest -n2", 40, exit_code=1, wall_s=42.0, usage=Usage(cost_usd=0.11)),
    run("agent.py --topic 価格", 1_500, failed_calls=2, wall_s=95.0, usage=Usage(cost_usd=0.0042)),
    run("agent.py", 5_000, exit_code=130, wall_s=3.2),
    run("nightly.py", 9_000, ending=None),
    RunEntry("feed", "codex", "Mend the feed so that drafts stay out of it", NOW - 7_000, "/srv/blog", wall_s=310),
    run("demo", 600_000, cwd="/srv/blog", wall_s=12.5),
]


def picker(entries=ENTRIES):
    return Picker(entries, "/shop", clock=lambda: NOW)


async def loaded(pilot):
    await pilot.app.workers.wait_for_complete()


def chosen(*keys, entries=ENTRIES):
    async def press():
        async with app.run_test(size=(80, 12)) as pilot:
            await loaded(pilot)
            await pilot.press(*keys)

    app = picker(entries)
    asyncio.run(press())
    return app.return_value and app.return_value.path


@pytest.mark.parametrize("size", [(120, 16), (80, 14), (44, 10)], ids=["120", "80", "44"])
def test_list(snap_compare, size):
    assert snap_compare(picker(), terminal_size=size, run_before=loaded)


def test_no_runs(snap_compare):
    assert snap_compare(picker([]), terminal_size=(80, 12), run_before=loaded)


@pytest.mark.parametrize(
    ("keys", "path"),
    [
        (["up", "down", "down", "enter"], "pytest -n2"),
        (["pagedown", "pagedown", "enter"], "demo"),
        ([*"BLOG co", "enter"], "feed"),
        ([*"qz", "enter", "escape", "down", "enter"], "cart"),
        (["escape"], None),
    ],
)
def test_keys_filter_select_and_open(keys, path):
    assert chosen(*keys) == path


def test_the_first_runs_can_be_opened_while_the_rest_are_still_being_read():
    asked_for_more, carry_on = threading.Event(), threading.Event()

    def entries():
        yield from (run(f"run {number}", number) for number in range(60))
        asked_for_more.set()
        carry_on.wait()

    async def press():
        async with app.run_test() as pilot:
            await asyncio.to_thread(asked_for_more.wait)
            await pilot.press("down", "enter")
            carry_on.set()

    app = picker(entries())
    asyncio.run(press())
    assert app.return_value.path == "run 1"
