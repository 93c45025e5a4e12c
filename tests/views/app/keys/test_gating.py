"""The keys that pause a run and answer the gate, and the screens that go with them."""

import pytest

from tests.support.events import asked, ended, replied
from tests.support.gate_events import (
    AT_LIMIT,
    AT_MISS,
    LOOPING,
    MISSED,
    PAUSED,
    SPENT,
    asking,
    gate,
    held,
    refused,
    turns,
)
from tests.support.still import Still, app_at, send, shown
from toolwatch import StreamingConfig
from toolwatch.protocol.events import notice
from toolwatch.views.app.inline import InlineApp

PAUSE, GO_ON = ("Pause", True), ("Pause", False)


def inline_at(now, events):
    return InlineApp(Still(events, now), StreamingConfig(), exit_when_done=False)


def controls_of(app):
    sent = []
    app.source.control = lambda message: sent.append((type(message).__name__, *vars(message).values()))
    return sent


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("make", "events", "keys", "expected"),
    [
        (app_at, turns(2), ".p.p.", [PAUSE, ("LetOneThrough",), GO_ON]),
        (inline_at, PAUSED, ".p", [("LetOneThrough",), GO_ON]),
        (app_at, turns(2), "qn", [PAUSE, GO_ON]),
        (app_at, turns(2), "pqn", [PAUSE, PAUSE, PAUSE]),
        (app_at, [*turns(2), ended(3.0)], "p.+lu", []),
        (app_at, AT_LIMIT, "lu++", [("RaiseLimit",)]),
        (inline_at, AT_LIMIT, "q", [("StopRun",)]),
        (app_at, AT_MISS, "+ll", [("DecideMiss", "r18", "live")]),
        (app_at, AT_MISS, ["down", "u"], [("DecideMiss", "r18", "reuse")]),
        (app_at, [*AT_MISS, held("r18", "miss", 18.0)], "uq", [("StopRun",)]),
        (app_at, [*AT_MISS, asked("q", "you> ", kind="text")], "luq", []),
    ],
)
async def test_what_the_keys_tell_the_gate(make, events, keys, expected):
    app = make(20.0, events)
    sent = controls_of(app)
    async with app.run_test() as pilot:
        await pilot.press(*keys)
        assert (sent, app.source.dismissed_by) == (expected, None)


@pytest.mark.anyio
async def test_a_key_meant_for_one_miss_does_not_answer_the_next():
    app = app_at(20.0, AT_MISS)
    sent = controls_of(app)
    async with app.run_test() as pilot:
        await pilot.press("u")
        question = gate(20.0, MISSED, asking="replay_miss", request_id="r19")
        await send(pilot, asking(19), held("r19", "miss", 20.0), question)
        await pilot.press("l")
        assert len(sent) == 1
        await send(pilot, seconds=1.0)
        await pilot.press("l")
        assert sent[1:] == [("DecideMiss", "r19", "live")]


@pytest.mark.anyio
async def test_the_header_warns_of_a_loop_for_as_long_as_it_lasts():
    async with app_at(7.0, LOOPING).run_test() as pilot:
        assert shown(pilot.app, "header")[1].startswith(" ! Looping: convert was called 6 times")
        await send(pilot, asking(7), replied("r7", 7.5))
        assert len(shown(pilot.app, "header")) == 1


@pytest.mark.anyio
async def test_a_run_that_is_being_stopped_says_so_and_offers_no_pause():
    async with app_at(6.0, AT_LIMIT).run_test() as pilot:
        await send(pilot, *refused("r5", 6.0), gate(6.0, SPENT, stopped_by="max_cost"))
        assert "Stopping at --max-cost…" in shown(pilot.app, "header")[0]
        assert "pause" not in shown(pilot.app, "hints")[0]


@pytest.mark.anyio
@pytest.mark.parametrize(("reason", "panels_stay"), [("paused", False), ("limit", False), ("in_flight", True)])
async def test_on_a_small_screen_only_a_request_that_waits_for_a_person_takes_the_room_of_panels(reason, panels_stay):
    async with app_at(7.0, [*LOOPING, asking(7), held("r7", reason, 7.0)]).run_test(size=(80, 24)) as pilot:
        await send(pilot)
        assert [pilot.app.query_one(panel).display for panel in ("#side", "#findings")] == [panels_stay] * 2


@pytest.mark.anyio
async def test_a_long_notice_ends_with_an_ellipsis_and_leaves_the_call_room_to_be_read():
    async with app_at(7.0, [*LOOPING, notice("A long story. " * 20)]).run_test(size=(80, 24)) as pilot:
        await send(pilot)
        assert shown(pilot.app, "notice")[1].rstrip().endswith("…")
        assert pilot.app.detail.size.height >= 3


@pytest.mark.parametrize("size", [(80, 24), (160, 45)], ids=["80x24", "160x45"])
@pytest.mark.parametrize(
    ("now", "events"),
    [(7.0, LOOPING), (9.0, PAUSED), (9.0, AT_LIMIT), (21.0, AT_MISS)],
    ids=["loop", "paused", "limit", "miss"],
)
def test_screen(snap_compare, now, events, size):
    assert snap_compare(app_at(now, events), terminal_size=size)
