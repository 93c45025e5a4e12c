"""The screen, pixel for pixel. After `pytest --snapshot-update`, look at each picture that changed."""

import pytest

from tests.support.events import asked, began, done, failed, progress, start
from tests.support.files import replay_of, settled
from tests.support.still import app_at
from tests.views.app.runs import CONCURRENT, FAILURE, FINISHED, NESTED
from toolwatch import StreamingConfig
from toolwatch.views.app.full import FullApp
from toolwatch.views.app.theme import LIGHT

WIDE = (120, 36)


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
    for n in range(5):
        events += [start(str(n), "fetch_url", n * 6.0, url="/rates"), failed(str(n), "404", n * 6.0 + 1)]
    assert snap_compare(app_at(31.0, events), terminal_size=WIDE)


def test_search(snap_compare):
    later = [event for n in range(30) for event in (start(str(n), "read_file", 13.0, n=n), done(str(n), at=13.0))]
    assert snap_compare(app_at(13.0, FAILURE + later), terminal_size=WIDE, press=[*"/parser", "enter"])


def test_approval(snap_compare):
    events = [*CONCURRENT, asked("q", 'run_build(command="make all")', "build", 12.0)]
    assert snap_compare(app_at(12.0, events), terminal_size=WIDE)


def test_help(snap_compare):
    assert snap_compare(app_at(12.0, CONCURRENT), terminal_size=(80, 24), press=["?"])


def test_paused_replay(snap_compare, file):
    replay = replay_of(file, FINISHED)
    settled(replay)
    assert snap_compare(FullApp(replay, StreamingConfig("feed"), False), terminal_size=WIDE, press=["left"] * 3)
