"""The screen, pixel for pixel. After `pytest --snapshot-update`, look at each picture that changed."""

import pytest

from tests.support.events import answered, asked, began, done, failed, frame, printed, progress, spawned, stack, start
from tests.support.files import playback_of, settled
from tests.support.still import StillTerminal, app_at, send
from tests.views.app.runs import (
    ANSWERED,
    CONCURRENT,
    FAILURE,
    FINISHED,
    INFERRED,
    NESTED,
    RATE_LIMITED,
    STREAMING,
    suite_of,
)
from toolwatch import StreamingConfig
from toolwatch.views.app.drawing.theme import LIGHT
from toolwatch.views.app.full import FullApp

WIDE = (120, 36)
SMALL = (80, 24)


def test_empty(snap_compare):
    assert snap_compare(app_at(2.0, [began()]), terminal_size=WIDE)


def test_concurrent(snap_compare):
    assert snap_compare(app_at(12.0, CONCURRENT), terminal_size=WIDE)


def test_failure(snap_compare):
    assert snap_compare(app_at(13.0, FAILURE), terminal_size=WIDE, press=["e"])


def test_overflow(snap_compare):
    events = [start(str(n), "translate", label="語" * 60 if n == 1 else f"page {n}") for n in range(70)]
    events += [progress(str(n), at=4.0, progress=(n + 1) / 20) for n in range(15)]
    assert snap_compare(app_at(4.0, events), terminal_size=(120, 24))


def test_nested(snap_compare):
    assert snap_compare(app_at(17.0, NESTED), terminal_size=WIDE)


def test_finished(snap_compare):
    assert snap_compare(app_at(31.0, FINISHED), terminal_size=WIDE)


def test_line_style(snap_compare):
    assert snap_compare(app_at(12.0, CONCURRENT, style="line"), terminal_size=WIDE)


@pytest.mark.parametrize("size", [(80, 24), (40, 10)], ids=["80x24", "40x10"])
def test_small(snap_compare, size):
    assert snap_compare(app_at(13.0, FAILURE), terminal_size=size)


def test_light(snap_compare):
    assert snap_compare(app_at(17.0, NESTED, theme=LIGHT), terminal_size=WIDE)


def test_timeline(snap_compare):
    assert snap_compare(app_at(31.0, FINISHED), terminal_size=WIDE, press=["2"])


def test_notes(snap_compare):
    events = [start("lock", "wait_for_lock", path="deploy.lock")]
    events.append(stack("lock", frame("shop/db.py", 88, "connect", "lock.acquire()"), at=15.0))
    for n in range(5):
        events += [start(str(n), "fetch_url", n * 6.0, url="/rates"), failed(str(n), "404", n * 6.0 + 1)]
    assert snap_compare(app_at(31.0, events), terminal_size=WIDE)


def test_search(snap_compare):
    later = [event for n in range(30) for event in (start(str(n), "read_file", 13.0, n=n), done(str(n), at=13.0))]
    assert snap_compare(app_at(13.0, FAILURE + later), terminal_size=WIDE, press=[*"/parser", "enter"])


def test_approval(snap_compare):
    events = [*CONCURRENT, asked("q", 'run_build(command="make all")', "build", 12.0)]
    assert snap_compare(app_at(12.0, events), terminal_size=WIDE)


@pytest.mark.parametrize("size", [SMALL, (160, 40)], ids=["80x24", "160x40"])
def test_help(snap_compare, size):
    assert snap_compare(app_at(12.0, CONCURRENT), terminal_size=size, press=["?"])


def test_paused_replay(snap_compare, file):
    replay = playback_of(file, FINISHED)
    settled(replay)
    assert snap_compare(FullApp(replay, StreamingConfig("feed"), False), terminal_size=WIDE, press=["left"] * 3)


@pytest.mark.parametrize("size", [(200, 50), SMALL, (40, 10)], ids=["200x50", "80x24", "40x10"])
def test_streaming_request(snap_compare, size):
    assert snap_compare(app_at(15.0, STREAMING), terminal_size=size)


def test_rate_limit(snap_compare):
    assert snap_compare(app_at(9.0, RATE_LIMITED), terminal_size=SMALL)


def test_time_split_and_lanes_of_requests(snap_compare):
    assert snap_compare(app_at(21.3, ANSWERED), terminal_size=WIDE, press=["2"])


def test_statistics(snap_compare):
    assert snap_compare(app_at(21.3, ANSWERED), terminal_size=SMALL, press=["5", "enter"])


def test_groups(snap_compare):
    assert snap_compare(app_at(101.5, suite_of(200)), terminal_size=(140, 36))


def test_inferred(snap_compare):
    assert snap_compare(app_at(9.0, INFERRED), terminal_size=WIDE)


def test_ending_a_subprocess(snap_compare):
    events = [began("python agent.py"), start("build", "run_build", 1.0, command="make all")]
    events += [spawned("build", 4121, "make all", 1.0), progress("build", "linking shop", 9.0)]
    assert snap_compare(app_at(40.0, events), terminal_size=SMALL, press=["x"])


def test_chat(snap_compare):
    async def talk(pilot):
        await pilot.press(*"Is it raining in Oslo?", "enter")
        weather = start("w", "get_weather", 5.0, city="Oslo"), done("w", "4 °C, rain", 6.0)
        await send(pilot, answered("1", True, 5.0), *weather, printed("Bot: Yes, and it is 4 °C.\n", 6.0), seconds=5)
        await send(pilot, asked("2", "You: ", at=6.0, kind="text"))
        await pilot.press(*"And in Lima?", "enter")
        await send(pilot, answered("2", True, 9.0), start("l", "get_weather", 9.0, city="Lima"), seconds=4)
        await pilot.press(*"And Rome?", "enter", *"Thank")

    events = [
        began("python chat.py"),
        printed("Ask about the weather.\n", 0.5),
        asked("1", "You: ", at=1.0, kind="text"),
    ]
    assert snap_compare(app_at(1.0, events), terminal_size=SMALL, run_before=talk)


@pytest.mark.parametrize("keys", [[], ["ctrl+right_square_bracket"]], ids=["wants_keys", "has_keys"])
def test_terminal(snap_compare, keys):
    menu = "\x1b[1mWhich region?\x1b[0m\r\n  north\r\n\x1b[36m> south\x1b[0m\r\n  west\r\n\r\nfilter: "
    app = app_at(3.0, [began("python deploy.py")], terminal=StillTerminal(menu.encode()))
    assert snap_compare(app, terminal_size=SMALL, press=keys)
