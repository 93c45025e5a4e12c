"""Failed groups, a command's output, and copying it."""

import pytest

from tests.support.events import done, ended, priced, replied, requested, start
from tests.support.still import app_at, send, shown
from toolwatch import StreamEvent
from toolwatch import StreamEventType as Type

pytestmark = pytest.mark.anyio


def group_failed(name):
    metadata = {"group": name, "outcome": "failed", "kind": "test"}
    return StreamEvent(Type.GROUP_END, 0.0, metadata=metadata, error="assert 3 == 4")


def text_of(pilot, pane):
    return "\n".join(shown(pilot.app, pane))


async def test_e_goes_to_each_failed_group_even_if_it_has_no_row():
    events = [requested("r", group="test_a"), replied("r"), priced("r", 0.5), group_failed("test_a")]
    events += [start("b", group="test_b"), done("b"), group_failed("test_c"), ended(exit_code=1)]
    async with app_at(1.0, events).run_test(size=(120, 40)) as pilot:
        await pilot.press("e")
        assert "2 of 2 tests failed" in text_of(pilot, "header")
        assert "✗ test_a failed — assert 3 == 4" in text_of(pilot, "call")
        await pilot.press("e")
        assert "✗ test_c failed" in text_of(pilot, "console")
        await pilot.press("e")
        assert "✗ test_a failed" in text_of(pilot, "call")
        assert pilot.app.source.run.held_groups["test_a"].usage.cost_usd == 0.5


async def test_a_commands_output_shows_as_lines():
    events = [start("a"), done("a", '{"returncode": 0, "output": "step 3\\nstep 4\\n"}')]
    async with app_at(1.0, events).run_test(size=(120, 40)) as pilot:
        await send(pilot)
        assert text_of(pilot, "call").split()[2:] == ["✓", "Result", "step", "3", "step", "4"]


@pytest.mark.parametrize(("exit_code", "said"), [(0, "Copied 1 line."), (1, "Asked the terminal to copy 1 line.")])
async def test_y_says_copied_only_if_a_command_took_the_text(tmp_path, monkeypatch, exit_code, said):
    (tmp_path / "pbcopy").write_text(f"#!/bin/sh\n/bin/cat > {tmp_path}/copied\nexit {exit_code}\n")
    (tmp_path / "pbcopy").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("SSH_CONNECTION")
    async with app_at(1.0, [start("a"), done("a", "価格")]).run_test() as pilot:
        await pilot.press("y")
        assert pilot.app.flash.startswith(said)
    assert (tmp_path / "copied").read_text() == "価格"
