import pytest

from tests.support.chats import Chat, Provider, goes_in_circles, reads_a_log
from tests.support.events import done, start
from tests.support.still import app_at, send, shown
from toolwatch.views.app.keys import reviewing

SIZES = pytest.mark.parametrize("size", [(80, 24), (160, 45)], ids=["80x24", "160x45"])


def dear_run():
    return reads_a_log(goes_in_circles(Provider())).events


@SIZES
def test_findings(snap_compare, size):
    assert snap_compare(app_at(17.0, dear_run()), terminal_size=size, press=["f"])


@SIZES
def test_context(snap_compare, size):
    events = reads_a_log(Provider(caches=True), 14).events
    assert snap_compare(app_at(17.0, events), terminal_size=size, press=["6"])


@pytest.mark.anyio
async def test_a_key_or_a_click_goes_from_a_finding_to_its_request():
    app = app_at(17.0, dear_run())
    async with app.run_test(size=(160, 45)) as pilot:
        visited = []
        for _ in range(4):
            await pilot.press("f")
            visited.append((app.shown.selected.id, app.shown.tab))
        await pilot.click("#findings", offset=(5, 2))
        visited.append((app.shown.selected.id, app.shown.tab))
    resent, loop, cut = ("request_9", "Context"), ("request_2", "Call"), ("request_6", "Call")
    assert visited[0] == visited[3] == resent
    assert visited[1:3] == [loop, cut]
    assert visited[4] == loop


@pytest.mark.anyio
async def test_the_context_follows_the_selection_and_a_healthy_run_has_no_panel():
    chat = Chat(Provider())
    chat.call("list", "Nothing.")
    chat.answer()
    app = app_at(3.0, chat.provider.events)
    async with app.run_test(size=(80, 24)) as pilot:
        await pilot.press("6")
        assert shown(app, "context")[0].startswith(" #2 gpt-5")
        await pilot.press("down")
        assert shown(app, "context")[0].startswith(" #1 gpt-5")
        assert not app.query_one("#findings").display


@pytest.mark.anyio
async def test_a_long_run_is_not_analysed_for_each_frame(monkeypatch):
    analysed, clock = [], [0.0]
    monkeypatch.setattr(reviewing, "findings", lambda run: analysed.append(len(run.calls)) or [])
    monkeypatch.setattr(reviewing, "monotonic", lambda: clock[0])
    app = app_at(1.0, [event for number in range(1_000) for event in (start(str(number)), done(str(number)))])
    async with app.run_test() as pilot:
        await send(pilot, start("late"))
        assert analysed == [1_000]
        for clock[0] in (5.0, 10.0):
            await send(pilot)
        assert analysed == [1_000, 1_001]


@pytest.mark.anyio
@pytest.mark.parametrize(("size", "displayed"), [((80, 24), True), ((44, 14), False)])
async def test_findings_give_way_on_a_short_screen(size, displayed):
    app = app_at(17.0, dear_run())
    async with app.run_test(size=size):
        assert app.query_one("#findings").display is displayed
