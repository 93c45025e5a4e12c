"""The text panes, pixel for pixel. After `pytest --snapshot-update`, look at each picture that changed."""

from tests.support.still import app_at
from tests.views.app.readings import CODE, CONVERSATION, EDIT, JSON_RESULT, LARGE, MARKDOWN, STUCK
from toolwatch.views.app.drawing.theme import LIGHT

SIZE = (90, 28)


def test_request(snap_compare):
    def select(pilot):
        pilot.app.moving.pick("r2")

    assert snap_compare(app_at(9.0, CONVERSATION), terminal_size=(90, 40), run_before=select, press=["enter"])


def test_json(snap_compare):
    assert snap_compare(app_at(2.0, JSON_RESULT), terminal_size=SIZE, press=["enter"])


def test_raw(snap_compare):
    assert snap_compare(app_at(2.0, JSON_RESULT), terminal_size=SIZE, press=["enter", "r"])


def test_diff(snap_compare):
    assert snap_compare(app_at(2.0, EDIT), terminal_size=SIZE, press=["enter"])


def test_code(snap_compare):
    assert snap_compare(app_at(2.0, CODE), terminal_size=SIZE, press=["enter"])


def test_markdown(snap_compare):
    assert snap_compare(app_at(2.0, MARKDOWN), terminal_size=SIZE, press=["3", "enter"])


def test_markdown_light(snap_compare):
    assert snap_compare(app_at(2.0, MARKDOWN, theme=LIGHT), terminal_size=SIZE, press=["3", "enter"])


def test_stack(snap_compare):
    assert snap_compare(app_at(34.0, STUCK), terminal_size=(80, 24))


def test_search_match(snap_compare):
    assert snap_compare(app_at(2.0, LARGE), terminal_size=SIZE, press=[*"/quota", "enter"])
