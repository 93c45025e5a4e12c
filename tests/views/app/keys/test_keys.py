"""What keys, clicks and new events do to the screen."""

import pytest
from hypothesis import given, settings
from rich.cells import cell_len

from tests.support.events import asked, done, ended, event_lists, exited, failed, is_clean, progress, spawned, start
from tests.support.still import Still, app_at, send, shown, type_at_once
from tests.views.app.runs import FAILURE, INFERRED, STREAMING
from toolwatch import Run, StreamingConfig, fold
from toolwatch.views.app.drawing.pane import Pane
from toolwatch.views.app.full import FullApp
from toolwatch.views.app.inline import InlineApp
from toolwatch.views.app.panels import call_table

pytestmark = pytest.mark.anyio


def selected(app):
    return app.frame().selected.id


def instant(count):
    return [event for n in range(count) for event in (start(f"i{n}", "step", n=n), done(f"i{n}"))]


async def test_a_long_call_stays_in_sight_and_hidden_running_calls_are_counted():
    async with app_at(1.0, [start("long", "train"), *instant(100)]).run_test(size=(80, 24)) as pilot:
        await send(pilot)
        assert "train" in shown(pilot.app, "calls")[0]
        await send(pilot, *(start(str(n), n=n) for n in range(69)))
        calls = pilot.app.overview.calls
        assert calls.border_subtitle == f"+{70 - len(calls.painted)} more running"


async def test_the_selection_stays_on_its_call_as_rows_move():
    async with app_at(1.0, [start(id, id * 3) for id in "abc"]).run_test() as pilot:
        await pilot.press("down")
        await send(pilot, done("b"), start("d"))
        assert selected(pilot.app) == "b"
        assert shown(pilot.app, "calls")[3].startswith("▌✓  bbb")


async def test_a_person_who_has_scrolled_is_not_pulled_back():
    lines = "".join(f"line {n}\n" for n in range(100))
    async with app_at(1.0, [start("a"), progress("a", lines), *instant(50)]).run_test() as pilot:
        await pilot.press("K", "K")
        pilot.app.overview.calls.scroll_rows(10)
        before = shown(pilot.app, "call"), shown(pilot.app, "calls")
        await send(pilot, progress("a", lines), start("new", "step"), done("new"))
        assert (shown(pilot.app, "call"), shown(pilot.app, "calls")) == before
        await pilot.press("enter", "end")
        assert shown(pilot.app, "call")[-1].strip() == "line 99"


async def test_a_click_selects_a_row_or_a_tab():
    async with app_at(1.0, [start(id) for id in "abc"]).run_test() as pilot:
        await pilot.pause()
        await pilot.click("#calls", offset=(5, 3))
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
        assert (len(shown(pilot.app, "calls")), selected(pilot.app)) == (1, found)
        await pilot.press("escape")
        assert len(shown(pilot.app, "calls")) > 1


@pytest.mark.parametrize(("key", "answer"), [("y", "yes"), ("n", "no"), ("enter", "no"), ("escape", "no")])
async def test_only_y_approves(key, answer):
    async with app_at(1.0, [start("a"), asked("q", "rm -rf build", "a")]).run_test() as pilot:
        await pilot.pause()
        await pilot.press("space", "e")
        assert pilot.app.source.answers == []
        await pilot.press(key)
        assert pilot.app.source.answers == [("q", answer)]


@pytest.mark.parametrize("keys", [["/", "e"], ["e"]], ids=["searching", "copying"])
async def test_a_question_takes_no_keys_while_a_person_is_typing(keys):
    async with app_at(1.0, [start("a")]).run_test() as pilot:
        app = pilot.app
        await pilot.press(*keys)
        await send(pilot, asked("q", "rm -rf build", "a"))
        await pilot.press("y", "escape")
        assert app.source.answers == []
        await send(pilot, seconds=1)
        await pilot.press("y")
        assert app.source.answers == [("q", "yes")]


@pytest.mark.parametrize("text", ["[/", "[/]", "list[int]", "[bold]x"])
async def test_markup_is_shown_as_typed(text):
    events = [start("a", text, x=text), progress("a", text), failed("a", text), asked("q", text, "a")]
    async with app_at(1.0, events).run_test(size=(120, 40)) as pilot:
        await send(pilot)
        counts = ["".join(shown(pilot.app, pane)).count(text) for pane in ("calls", "feed", "call")]
        assert counts == [2, 3, 4]
        assert shown(pilot.app, "question") == [text]


@pytest.mark.parametrize("wide", ["語", "🚀", "👩‍🔬"])
async def test_wide_characters_keep_rows_straight(wide):
    async with app_at(1.0, [start("a", wide * 60, path=wide * 60)]).run_test(size=(41, 24)) as pilot:
        await send(pilot)
        assert [cell_len(row) for row in shown(pilot.app, "calls")] == [39]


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


@pytest.mark.parametrize("app", [FullApp, InlineApp])
async def test_every_declared_key_has_its_action(app):
    async with app(Still([], 1.0), StreamingConfig("feed"), False).run_test() as pilot:
        declared = [(part, action) for part in pilot.app.parts for key in part.KEYS for action in key.actions.values()]
    assert declared
    assert [action for part, action in declared if not hasattr(part, f"action_{action.partition('(')[0]}")] == []


@pytest.mark.parametrize(
    ("typed", "quits"), [("q", False), ("query\r", False), ("qn", False), ("qy", True), ("qq", True)]
)
async def test_q_asks_first_while_the_program_runs(typed, quits):
    async with app_at(1.0, []).run_test() as pilot:
        type_at_once(pilot.app, typed)
        await pilot.pause()
        assert bool(pilot.app.source.dismissed_by) == quits


async def test_the_help_opens_and_closes_and_q_there_does_not_quit():
    async with app_at(1.0, [ended()]).run_test() as pilot:
        await pilot.press("?", "down")
        assert len(pilot.app.screen_stack) == 2
        await pilot.press("q")
        assert (len(pilot.app.screen_stack), pilot.app.source.dismissed_by) == (1, None)


async def test_a_stack_is_offered_only_for_a_running_tool_call():
    for events, asked_for in (([start("a")], ["a"]), ([start("a"), done("a")], []), (INFERRED, ["r2:1"])):
        async with app_at(20.0, events).run_test(size=(120, 30)) as pilot:
            await pilot.press("s")
            assert pilot.app.source.stacks_asked == asked_for
            assert ("s stack" in shown(pilot.app, "hints")[0]) == bool(asked_for)
            assert ("No stack to take: this call has ended." in shown(pilot.app, "hints")[0]) != bool(asked_for)


async def test_a_subprocess_is_ended_only_after_a_yes_and_only_while_it_is_there():
    async with app_at(1.0, [start("a")]).run_test() as pilot:
        source = pilot.app.source
        await pilot.press("x", "y")
        assert "subprocess" not in shown(pilot.app, "hints")[0]
        await send(pilot, spawned("a", 41, "make all"))
        await pilot.press("x", "enter", "x")
        await send(pilot, exited("a", 41), spawned("a", 42, "make check"))
        await pilot.press("y")
        assert source.pids_ended == []
        await pilot.press("x", "y")
        assert source.pids_ended == [42]


async def test_m_hides_the_requests_and_says_so():
    async with app_at(15.0, STREAMING).run_test(size=(120, 36)) as pilot:
        await pilot.press("m")
        assert not any("gpt-5" in row for row in shown(pilot.app, "calls"))
        assert "requests hidden" in pilot.app.overview.calls.border_subtitle
        assert pilot.app.frame().selected.kind == "tool"
        await pilot.press("m")
        assert any("◆ gpt-5" in row for row in shown(pilot.app, "calls"))


async def test_a_failure_out_of_sight_is_counted_and_comes_first_once_the_run_is_over():
    async with app_at(1.0, [start("a", "deploy"), failed("a"), *instant(50)]).run_test() as pilot:
        await send(pilot)
        assert "1 failed out of sight" in pilot.app.overview.calls.border_subtitle
        await send(pilot, ended())
        assert "deploy" in shown(pilot.app, "calls")[0]


async def test_an_argument_is_not_cut_while_its_row_has_room():
    path = "src/shop/checkout/payment_methods/card.py"
    async with app_at(1.0, [start("a", "read", path=path), done("a", "ok")]).run_test() as pilot:
        await send(pilot)
        assert path in shown(pilot.app, "calls")[0]


async def test_a_long_time_left_stands_apart_from_the_percentage():
    async with app_at(240.0, [start("a"), progress("a", at=240.0, progress=0.2)]).run_test() as pilot:
        await send(pilot)
        assert "20% ~16:00" in shown(pilot.app, "calls")[0]


async def test_only_the_rows_in_sight_are_made(monkeypatch):
    async with app_at(1.0, [start(str(n), n=n) for n in range(10_000)]).run_test() as pilot:
        await send(pilot)
        made, make = [], call_table._row
        monkeypatch.setattr(call_table, "_row", lambda *given: made.append(given) or make(*given))
        pilot.app.draw()
        assert len(made) == pilot.app.overview.calls.size.height
