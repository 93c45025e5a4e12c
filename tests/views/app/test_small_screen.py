"""What gives way, and what must not, at 80×24."""

import pytest

from tests.support.events import asked, began, done, ended, failed, frame, spawned, stack, start
from tests.support.still import app_at, send, shown
from tests.views.app.runs import FINISHED

pytestmark = pytest.mark.anyio

_LONG_NAMED = [start("other", "synchronise_the_warehouse", agent="fetcher", path="inventory.json"), done("other")]


@pytest.mark.parametrize(
    ("cause", "note"),
    [
        (stack("lock", frame("shop/scenarios.py", 95, "wait_for_lock"), at=15.0), "in scenarios.py:95 wait_for_lock"),
        (spawned("lock", 41210, "terraform apply"), "waiting for terraform (pid 41210)"),
    ],
    ids=["stack", "subprocess"],
)
async def test_a_silent_row_says_where_it_is_stuck_before_anything_else(cause, note):
    events = [*_LONG_NAMED, start("lock", "wait_for_lock", agent="deploy", path="deploy.lock"), cause]
    async with app_at(20.0, events).run_test(size=(80, 24)) as pilot:
        await send(pilot)
        assert note in shown(pilot.app, "calls")[0]
        await pilot.resize_terminal(200, 50)
        await send(pilot)
        stuck, other = shown(pilot.app, "calls")[:2]
        assert note in stuck
        assert stuck.index("deploy.lock") + 1 == other.index("inventory.json")  # ⏳ takes two cells.


@pytest.mark.parametrize(
    ("error", "in_row"),
    [
        ("ConnectionError: HTTP 404 for rates.json", "  HTTP 404 for rates"),
        ("OSError: disk full", "OSError: disk full"),
        (f"KeyError: '{'k' * 60}'", "KeyError: 'kkk"),
    ],
    ids=["message", "fits", "one word"],
)
async def test_an_error_that_does_not_fit_keeps_its_message(error, in_row):
    events = [*_LONG_NAMED, start("get", "download_file", url="rates.json"), failed("get", error, 1.0)]
    async with app_at(2.0, events).run_test(size=(80, 24)) as pilot:
        await send(pilot)
        assert in_row in shown(pilot.app, "calls")[0]


async def test_the_feed_keeps_an_errors_message_too():
    events = [start("get", "download_file"), failed("get", "ConnectionError: HTTP 404 for rates.json", 1.0)]
    async with app_at(2.0, events).run_test(size=(140, 30)) as pilot:
        await send(pilot)
        assert "download_file — HTTP 404" in shown(pilot.app, "feed")[0]


async def test_a_calls_group_and_id_are_whole_beside_a_short_signature():
    events = [start(f"call_{n}", "lookup", group=f"GET /shop/orders/{n} #{n}", order=n) for n in (19, 20)]
    async with app_at(2.0, events).run_test(size=(80, 24)) as pilot:
        await send(pilot)
        heading = shown(pilot.app, "call")[0]
        assert "lookup(order=19)" in heading
        assert "GET /shop/orders/19 #19 · call_19" in heading


@pytest.mark.parametrize("tab", ["2", "5"], ids=["Timeline", "Stats"])
async def test_a_view_of_the_whole_run_gets_the_feeds_rows(tab):
    async with app_at(31.0, FINISHED).run_test(size=(80, 24)) as pilot:
        app = pilot.app
        await send(pilot)
        calls, detail = app.overview.calls.size.height, app.detail.size.height
        await pilot.press(tab)
        await send(pilot)
        assert (app.overview.calls.size.height, app.detail.size.height) == (calls, detail + 5)


async def test_a_chat_has_the_room_until_there_is_a_call():
    async with app_at(1.0, [began(), asked("1", "You: ", kind="text")]).run_test(size=(80, 24)) as pilot:
        await send(pilot)
        assert pilot.app.overview.calls.size.height == 1
        await send(pilot, start("weather"))
        await pilot.pause()
        assert pilot.app.overview.calls.size.height >= 3


async def test_a_long_title_is_cut_rather_than_dropped():
    events = [began("python -m shop.agents.release --region north --dry-run"), *_LONG_NAMED, start("x"), failed("x")]
    async with app_at(2.0, [*events, ended(2.0)]).run_test(size=(80, 24)) as pilot:
        await send(pilot)
        (header,) = shown(pilot.app, "header")
        assert "python -m shop.agents" in header
        assert "1 done · 1 failed" in header


async def test_the_panels_follow_a_box_that_opens_and_closes_after_the_last_frame():
    events = [began(), *(event for n in range(30) for event in (start(str(n)), done(str(n)))), ended(1.0)]
    async with app_at(1.0, events).run_test(size=(80, 24)) as pilot:
        await send(pilot)
        heights = [pilot.app.overview.size.height]
        for key in ("/", "enter"):
            await pilot.press(key)
            await pilot.pause()
            heights.append(pilot.app.overview.size.height)
        assert heights[0] == heights[2] == heights[1] + 1
