"""A program that reads lines: typing ahead, history, and that no ordinary typing quits or answers anything."""

import pytest
from textual.events import Paste

from tests.support.events import answered, asked, ended, printed
from tests.support.still import app_at, send, shown, type_at_once

pytestmark = pytest.mark.anyio


def reads(id, prompt="You: ", kind="text"):
    return asked(id, prompt, kind=kind)


@pytest.fixture
async def chat():
    """A chat whose first read has been answered with `hi`, and whose program is busy."""
    async with app_at(1.0, [printed("Welcome\n"), reads("1")]).run_test() as pilot:
        await send(pilot)
        await typed(pilot, "hi\r")
        await send(pilot, answered("1", True))
        assert pilot.app.source.answers.pop() == ("1", "hi")
        yield pilot


async def typed(pilot, text):
    type_at_once(pilot.app, text)
    await pilot.pause()


def answers(pilot):
    return pilot.app.source.answers


def conversation(pilot):
    return [row.strip() for row in shown(pilot.app, "chat")]


async def test_lines_typed_ahead_feed_the_next_reads_in_order(chat):
    await typed(chat, "quit it\rqyx\x7f\r")
    assert (answers(chat), chat.app.source.dismissed_by) == ([], None)
    await send(chat, printed("Bot: hello\n"), reads("2"))
    await send(chat, answered("2", True), printed("Bot: no\n"), reads("3"))
    assert answers(chat) == [("2", "quit it"), ("3", "qy")]
    assert conversation(chat) == ["Welcome", "You: hi", "Bot: hello", "You: quit it", "Bot: no", "You: qy"]


async def test_a_prompt_that_was_printed_too_shows_once(chat):
    await send(chat, printed("Name: \n"), reads("2", "Name: "))
    await typed(chat, "Ada\r")
    assert conversation(chat)[2:] == ["Name: Ada"]


async def test_each_line_of_a_paste_feeds_one_read(chat):
    chat.app.post_message(Paste("one\r\ntwo\x1b"))
    await typed(chat, "\r")
    await send(chat, reads("2"))
    await send(chat, answered("2", True), reads("3"))
    assert answers(chat) == [("2", "one"), ("3", "two")]


async def test_the_arrows_recall_lines_and_keep_the_one_being_typed(chat):
    await typed(chat, "second\rdraft")
    await chat.press("up", "up", "up", "enter", "up", "up", "down", "down", *"new", "up", "down", "enter")
    assert list(chat.app.keyboard.chat.typed_ahead) == ["second", "hi", "new"]


async def test_a_line_typed_ahead_can_be_taken_back(chat):
    await typed(chat, "oops\r")
    await chat.press("ctrl+u", "ctrl+u")
    await send(chat, reads("2"))
    assert answers(chat) == []


async def test_typing_never_answers_a_yes_or_no_question(chat):
    await typed(chat, "y\r")
    await send(chat, asked("rm", "rm -rf build"), seconds=60)
    await typed(chat, "yes please\r")
    assert answers(chat) == []
    await chat.press("tab", "y", *"back", "enter")
    assert answers(chat) == [("rm", "yes")]
    assert list(chat.app.keyboard.chat.typed_ahead) == ["y", "yes please", "back"]


@pytest.mark.parametrize("prompt", ["Delete it? [y/N] ", "Go on (yes/no)? ", "[y]es or [n]o: "])
async def test_a_line_typed_ahead_skips_a_read_that_asks_for_yes_or_no(chat, prompt):
    await typed(chat, "y\r")
    await send(chat, reads("2", prompt))
    await typed(chat, "n\r")
    assert answers(chat) == [("2", "n")]


async def test_a_password_gets_neither_a_line_typed_ahead_nor_the_rest_of_one(chat):
    await typed(chat, "ahead\rhalf a")
    await send(chat, reads("pw", "Password: ", "secret"), seconds=5)
    await typed(chat, " line\r")
    assert answers(chat) == []
    await send(chat, seconds=1)
    await typed(chat, "hunter2\r")
    await chat.press("up")
    assert answers(chat) == [("pw", "hunter2")]
    assert "hunter2" not in chat.app.export_screenshot()


async def test_a_password_right_after_a_line_is_not_typed_into_the_chat(chat):
    await send(chat, reads("pw", "Password: ", "secret"))
    await typed(chat, "hunter2\r")
    assert answers(chat) == [("pw", "hunter2")]


async def test_escape_leaves_for_the_viewers_keys_and_i_comes_back(chat):
    await chat.press(*"dra", "escape", "2")
    await send(chat, reads("2"), seconds=5)
    assert chat.app.detail.tab == "Timeline"
    assert "i type" in shown(chat.app, "hints")[0]
    await chat.press("i", *"ft", "enter")
    assert (answers(chat), chat.app.detail.tab) == ([("2", "draft")], "Chat")


async def test_ctrl_d_ends_the_input(chat):
    await send(chat, reads("2"))
    await chat.press("ctrl+d")
    assert answers(chat) == [("2", None)]


async def test_a_program_that_ends_in_mid_sentence_does_not_turn_the_rest_into_keys(chat):
    await typed(chat, "one more ")
    await send(chat, ended())
    await typed(chat, "question")
    assert chat.app.source.dismissed_by is None
    await chat.press("escape", "q")
    assert chat.app.source.dismissed_by


async def test_a_frame_that_is_due_while_the_app_closes_is_not_drawn():
    app = app_at(1.0, [reads("1")])
    async with app.run_test() as pilot:
        await send(pilot)
        last = app.shown
    app.draw()
    assert app.shown is last
