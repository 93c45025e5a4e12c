import pytest

from tests.support.cases import case, cases, graded
from tests.support.events import began, ended
from tests.support.still import app_at, send, shown

THINGS = ("a lamp that came broken", "two chairs", "a kettle, bought last May", "the wrong size of boots")


def suite(count):
    events = cases(
        range(count),
        task=lambda n: f"Refund {THINGS[n % 4]} (order {n})",
        group="tests/test_refunds.py::test_case[{}]".format,
        error=lambda n: "no such order" if n == 2 else None,
        answer=lambda n: "Denied: I cannot find that order." if n == 2 else "Approved. The money is on its way.",
    )
    grades = [graded(f"tests/test_refunds.py::test_case[{n}]", "failed" if n == 2 else "passed") for n in range(count)]
    return [began("pytest"), *events, *grades, ended(3.0 * count, 1)]


async def open_table(pilot):
    await pilot.press(str(pilot.app.detail.offered.index("Conversations") + 1))
    await send(pilot)


@pytest.mark.anyio
async def test_the_tab_appears_with_the_second_conversation():
    async with app_at(3.0, case(1)).run_test() as pilot:
        assert "Conversations" not in pilot.app.detail.offered
        await send(pilot, *case(2, 3.0)[:1], seconds=2.0)
        await open_table(pilot)
        assert ["⏳" in row for row in shown(pilot.app, "conversations")] == [False, False, True]


@pytest.mark.anyio
async def test_sorting_narrowing_and_going_back():
    async with app_at(120.0, suite(40)).run_test(size=(160, 45)) as pilot:
        app = pilot.app
        await open_table(pilot)
        await pilot.press("O")
        assert "(order 39)" in shown(app, "conversations")[1]
        await pilot.press("o")
        assert "(order 2)" in shown(app, "conversations")[1]
        await pilot.press("enter")
        await send(pilot)
        assert len(shown(app, "calls")) == 3
        assert app.shown.selected.id == "call-2"
        await pilot.press("3")
        await send(pilot)
        assert "Denied" in "".join(shown(app, "answer"))
        assert "Approved" not in "".join(shown(app, "answer"))
        await pilot.press("escape", "down", "enter")
        assert list(app.shown.narrowed.calls) == ["r0a", "call-0", "r0b"]
        app.moving.pick("r9a")
        await send(pilot)
        assert (app.shown.narrowed, app.shown.selected.id) == (None, "r9a")


@pytest.mark.parametrize("size", [(80, 24), (160, 45)], ids=["80x24", "160x45"])
@pytest.mark.parametrize("keys", [(), ("down", "down", "enter", "2")], ids=["table", "narrowed"])
def test_screen(snap_compare, size, keys):
    async def choose(pilot):
        await open_table(pilot)
        await pilot.press(*keys)
        await send(pilot)

    assert snap_compare(app_at(120.0, suite(40)), terminal_size=size, run_before=choose)
