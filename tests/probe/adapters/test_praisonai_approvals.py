# ruff: noqa: F811 (The fixtures are imported.)
import asyncio
import io

import pytest

pytest.importorskip("praisonaiagents.tools.todo_tools", reason="needs a recent PraisonAI")

from praisonaiagents import Agent
from praisonaiagents.approval import get_approval_registry, require_approval
from praisonaiagents.config.feature_configs import ToolConfig
from praisonaiagents.tools.shell_tools import execute_command

from tests.probe.adapters.test_praisonai import agent_with, ask, model, own_backend  # noqa: F401
from tests.probe.adapters.watching import watching
from toolwatch.masking.masker import Masker
from toolwatch.probe.link.questions import questions
from toolwatch.protocol.controls import YES

CALL = "shred", {"path": "old.log", "token": "hunter2hunter2"}


class Person:
    def __init__(self):
        self.answer = None
        self.asked = []

    def __call__(self, event):
        if event.type == "approval_request":
            self.asked.append(event)
            self.reply(event.metadata["approval_id"])

    def reply(self, key):
        questions.answer(key, self.answer)


@pytest.fixture
def person(model):
    model.script = [[CALL], "Over."]
    return Person()


@pytest.fixture
def shred():
    @require_approval("high")
    def shred(path: str, token: str, passes: int = 1):
        return "shredded"

    yield shred
    get_approval_registry().remove_requirement("shred")


@pytest.mark.parametrize("timeout", [None, 60])
@pytest.mark.parametrize(("answer", "state"), [(YES, "done"), ("no", "error"), (None, "error")])
def test_the_person_is_asked_once_and_decides(ask, person, shred, answer, state, timeout):
    person.answer = answer
    with watching(person=person) as watched:
        ask(agent_with(shred, tool_config=ToolConfig(timeout=timeout)), "Go.")
    [call], [question] = watched.calls, person.asked
    assert (call.state, call.result == "shredded") == (state, answer == YES)
    assert Masker().mask_whole(question).content == 'shred(path="old.log", token="***") needs approval: high risk'
    assert (question.metadata["call_id"], question.metadata["kind"]) == (call.id, "confirm")


def test_on_a_terminal_the_shell_tool_is_offered_and_asked_about_once(ask, model, person, monkeypatch):
    monkeypatch.setattr(Agent, "_is_interactive_session", lambda agent: True)
    model.script, person.answer = [[("execute_command", {"command": "echo hello"})], "Over."], YES
    with watching(person=person) as watched:
        ask(agent_with(execute_command), "Go.")
    assert (watched.rows, watched.lines, len(person.asked)) == ([("execute_command", "done")], ["hello\n"], 1)


def test_an_approval_covers_no_other_arguments(person):
    @require_approval("high")
    def shred(path: str, token: str):
        return shred("other.log", token) if path == "old.log" else "shredded"

    person.answer = YES
    with watching(person=person):
        agent_with(shred).chat("Go.")
    get_approval_registry().remove_requirement("shred")
    assert [question.content.split('"')[1] for question in person.asked] == ["old.log", "other.log"]


def test_the_event_loop_runs_while_the_person_thinks(person, shred):
    async def main():
        loop = asyncio.get_running_loop()
        person.reply = lambda key: loop.call_soon_threadsafe(questions.answer, key, YES)
        return await agent_with(shred).achat("Go.")

    with watching(person=person) as watched:
        assert asyncio.run(main()) == "Over."
    assert watched.rows == [("shred", "done")]


def test_a_cancelled_call_does_not_wait_for_the_answer(person, shred):
    async def main():
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        person.reply = lambda key: loop.call_soon_threadsafe(task.cancel)
        await agent_with(shred).execute_tool_async(*CALL)

    with watching(person=person) as watched, pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert [(call.state, call.error) for call in watched.calls] == [("error", "cancelled")]


def test_the_scripts_own_backend_is_left_to_decide(ask, person, shred, own_backend):
    with watching(person=person) as watched:
        ask(agent_with(shred), "Go.")
    assert (watched.rows, person.asked) == ([("shred", "done")], [])


def test_the_console_prompt_stays_where_the_viewer_has_no_keyboard(ask, person, shred, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    with watching() as watched:
        ask(agent_with(shred), "Go.")
    assert (watched.rows, person.asked) == ([("shred", "error")], [])
    assert "Tool Approval Required" in capsys.readouterr().out
