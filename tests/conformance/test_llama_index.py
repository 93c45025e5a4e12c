"""What only LlamaIndex does: handoffs, waiting for a person, ReAct text, and tools that are called with no agent."""

import asyncio

import pytest

pytest.importorskip("llama_index.core", reason="runs under `make compat`")

from llama_index.core.agent import AgentWorkflow, ReActAgent
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent

from tests.conformance.drivers.llama_index import LlamaIndex
from tests.conformance.tools import fields, output_of, scan


@pytest.fixture
def driver(server):
    return LlamaIndex(server)


def test_a_handoff_changes_the_agent_and_one_to_nobody_fails(driver, server, summary_of):
    async def program():
        agents = [driver.agent("keeper", []), driver.agent("clerk", [scan])]
        return str(await AgentWorkflow(agents, root_agent="keeper").run("Go."))

    handoffs = [[("handoff", {"to_agent": name, "reason": "busy"})] for name in ("porter", "clerk")]
    server.script = [*handoffs, [("scan", {"shelf": 2})], "Twelve."]
    summary = summary_of(lambda: asyncio.run(program()))
    assert fields(summary, "name", "state", "agent") == [
        ("handoff", "error", "keeper"),
        ("handoff", "done", "keeper"),
        ("scan", "done", "clerk"),
    ]
    assert summary["answer"] == "Twelve."


def test_waiting_for_a_person_pauses_the_call(driver, server, summary_of):
    async def lend(ctx: Context) -> str:
        """Ask first."""
        return (await ctx.wait_for_event(HumanResponseEvent, InputRequiredEvent(prefix="Lend it?"))).response

    async def program():
        handler = driver.agent("keeper", [lend]).run("Go.")
        async for event in handler.stream_events():
            if isinstance(event, InputRequiredEvent):
                handler.ctx.send_event(HumanResponseEvent(response="yes"))
        return str(await handler)

    server.script = [[("lend", {})], "Lent."]
    summary = summary_of(lambda: asyncio.run(program()))
    assert fields(summary, "state", "arguments", "result") == [("interrupted", {}, None), ("done", {}, "yes")]


def test_a_tool_that_returns_directly_gives_the_answer(calling):
    summary = calling(FunctionTool.from_defaults(scan, return_direct=True), ("scan", {"shelf": 2}))
    assert summary["answer"] == "no error on 2"


def test_a_react_agents_call_has_a_row(driver, server, summary_of):
    def program():
        return driver.ask("run_async", ReActAgent(name="keeper", tools=[scan], llm=driver.model()), "Go.")

    action = 'Thought: count.\nAction: scan\nAction Input: {"shelf": 2}'
    server.script = {"Go.": [action, "Thought: done.\nAnswer: Twelve."]}
    summary = summary_of(program)
    assert fields(summary, "name", "state", "agent", "output") == [("scan", "done", "keeper", output_of(2))]
    assert summary["answer"] == "Twelve."


def test_a_tool_that_a_model_calls_with_no_agent_has_a_row(driver, server, summary_of):
    server.script = [[("scan", {"shelf": 2})]]
    summary = summary_of(lambda: str(driver.model().predict_and_call([FunctionTool.from_defaults(scan)], "Go.")))
    assert fields(summary, "name", "arguments", "result", "output") == [
        ("scan", {"shelf": 2}, "no error on 2", output_of(2))
    ]
