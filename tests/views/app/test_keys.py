"""What keys, clicks and new events do to the screen."""

import pytest
from hypothesis import given, settings
from rich.cells import cell_len

from tests.support.events import asked, done, ended, event_lists, failed, is_clean, progress, start
from tests.support.still import app_at
from tests.views.app.runs import FAILURE
from toolwatch import Run, fold
from toolwatch.views.app.panes.pane import Pane

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


def shown(app, pane):
    return ["".join(text for text, _ in row) for row in app.query_one(f"#{pane}").painted]


def selected(app):
    return app.frame().selected.id


async def send(pilot, *events):
    source = pilot.app.source
    source.run = fold(source.run, events)
    pilot.app.draw()
    await pilot.pause()


def instant(count):
    return [event for n in range(count) for event in (start(f"i{n}", "step", n=n), done(f"i{n}"))]


async def test_a_long_call_stays_in_sight_and_hidden_running_calls_are_counted():
    async with app_at(1.0, [start("long", "train"), *instant(100)]).run_test(size=(80, 24)) as pilot:
        await send(pilot)
        assert "train" in shown(pilot.app, "tools")[0]
        await send(pilot, *(start(str(n), n=n) for n in range(69)))
        tools = pilot.app.overview.tools
        assert tools.border_subtitle == f"+{70 - len(tools.painted)} more running"


async def test_the_selection_stays_on_its_call_as_rows_move():
    async with app_at(1.0, [start(id, id * 3) for id in "abc"]).run_test() as pilot:
        await pilot.press("down")
        await send(pilot, done("b"), start("d"))
        assert selected(pilot.app) == "b"
        assert shown(pilot.app, "tools")[3].startswith("▌✓  bbb")


async def test_a_person_who_has_scrolled_is_not_pulled_back():
    lines = "".join(f"line {n}\n" for n in range(100))
    async with app_at(1.0, [start("a"), progress("a", lines), *instant(50)]).run_test() as pilot:
        await pilot.press("K", "K")
        pilot.app.overview.tools.scroll_rows(10)
        before = shown(pilot.app, "call"), shown(pilot.app, "tools")
        await send(pilot, progress("a", lines), start("new", "step"), done("new"))
        assert (shown(pilot.app, "call"), shown(pilot.app, "tools")) == before
        await pilot.press("enter", "end")
        assert shown(pilot.app, "call")[-1].strip() == "line 99"


async def test_a_click_selects_a_row_or_a_tab():
    async with app_at(1.0, [start(id) for id in "abc"]).run_test() as pilot:
        await pilot.pause()
        await pilot.click("#tools", offset=(5, 3))
        assert selected(pilot.app) == "c"
        await pilot.click("#detail", offset=(13, 0))
        assert pilot.app.detail.tab == "Timeline"


async def test_e_goes_round_the_failures_and_y_copies_clean_text():
    events = [progress("a", "\x1b[31mred\x1b[0m\nnext"), failed("a"), *instant(30), failed("b")]
    async with app_at(1.0, events).run_test() as pilot:
        for expected in "aba":
            await pilot.press("e")
            assert selected(pilot.app) == expected
        await pilot.press("y")
        assert pilot.app.clipboard == "red\nnext"


@pytest.mark.parametrize(
    ("query", "found"), [("WEB_s", "search"), ("model.bin", "model"), ("login passed", "tests"), ("status 2", "build")]
)
async def test_search_finds_a_name_an_argument_output_or_an_error(query, found):
    async with app_at(13.0, FAILURE + instant(30)).run_test() as pilot:
        await pilot.press("/", *query, "enter")
        assert (len(shown(pilot.app, "tools")), selected(pilot.app)) == (1, found)
        await pilot.press("escape")
        assert len(shown(pilot.app, "tools")) > 1


@pytest.mark.parametrize(("key", "answer"), [("y", "yes"), ("n", "no"), ("enter", "no"), ("escape", "no")])
async def test_only_y_approves(key, answer):
    async with app_at(1.0, [start("a"), asked("q", "rm -rf build", "a")]).run_test() as pilot:
        await pilot.pause()
        await pilot.press("space", "e")
        assert pilot.app.source.answers == []
        await pilot.press(key)
        assert pilot.app.source.answers == [("q", answer)]


@pytest.mark.parametrize("keys", [["/", "e"], ["e"]], ids=["searching", "copying"])
async def test_a_question_does_not_open_under_the_fingers(keys):
    async with app_at(1.0, [start("a")]).run_test() as pilot:
        app = pilot.app
        await pilot.press(*keys)
        await send(pilot, asked("q", "rm -rf build", "a"))
        await app._ask_open_question()
        await pilot.press("y", "escape")
        assert (app.prompt, app.source.answers) == (None, [])
        app.source.time += 1
        await app._ask_open_question()
        assert app.prompt.key == "q"


@pytest.mark.parametrize("text", ["[/", "[/]", "list[int]", "[bold]x"])
async def test_markup_is_shown_as_typed(text):
    events = [start("a", text, x=text), progress("a", text), failed("a", text), asked("q", text, "a", kind="text")]
    async with app_at(1.0, events).run_test(size=(120, 40)) as pilot:
        await send(pilot)
        counts = ["".join(shown(pilot.app, pane)).count(text) for pane in ("tools", "feed", "call")]
        assert counts == [2, 3, 4]
        assert str(pilot.app.prompt.query_one("Static").render()) == text


@pytest.mark.parametrize("wide", ["語", "🚀", "👩‍🔬"])
async def test_wide_characters_keep_rows_straight(wide):
    async with app_at(1.0, [start("a", wide * 60, path=wide * 60)]).run_test(size=(41, 24)) as pilot:
        await send(pilot)
        assert [cell_len(row) for row in shown(pilot.app, "tools")] == [39]


@pytest.mark.parametrize("size", [(130, 40), (41, 20)])
async def test_no_event_raises_or_gets_a_control_code_into_a_pane(size):
    async with app_at(50.0, []).run_test(size=size) as pilot:
        app = pilot.app

        @settings(max_examples=60)
        @given(event_lists)
        def draw(events):
            for app.source.run in (fold(Run(), events), fold(Run(), [*events, ended()])):
                for call in (None, *app.source.run.calls.values()):
                    frame = app.frame()._replace(selected=call)
                    for pane in app.query(Pane):
                        pane._ordered_for = None  # These runs do not follow from each other.
                        rows = pane.rows(frame, size[0], 12)
                        assert all(is_clean(text) and "\n" not in text for row in rows for text, _ in row)

        draw()


async def test_the_call_that_is_followed_is_one_in_sight():
    events = [start("first"), start("second"), start("late", parent="second"), progress("late", "talking")]
    events += [start(str(n), parent="first") for n in range(40)]
    async with app_at(1.0, [*events, progress("1", "talking")]).run_test(size=(80, 24)) as pilot:
        await send(pilot)
        await send(pilot)
        assert selected(pilot.app) == "1"
