import asyncio
from typing import Annotated

import pytest
from langchain.agents import create_agent
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import ToolMessage
from langchain_core.tools import InjectedToolCallId, ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState
from langgraph.types import Command, interrupt

from tests.conformance.drivers.langgraph import ScriptedChat
from tests.probe.adapters.watching import watching
from toolwatch.probe.calls import current_call
from toolwatch.probe.channel import emit_tool_progress

ASK = {"messages": [("user", "Go")]}


@pytest.fixture
def agent_with(server):
    def build(function, arguments=None, **options):
        server.script = [[(function.__name__, arguments or {})], "Done."]
        return create_agent(ScriptedChat(server=server), [tool(function, description="A tool.")], **options)

    return build


@tool
def scan(shelf: str):
    """Scan a shelf."""
    return shelf.upper()


def test_the_programs_callbacks_hear_the_same_and_an_empty_list_hides_nothing():
    heard = []

    class Listener(BaseCallbackHandler):
        def on_tool_end(self, output, **_):
            heard.append(output)

    with watching() as watched:
        scan.invoke({"shelf": "north"}, {"callbacks": [Listener()]})
        scan.invoke("south", {"callbacks": []})
    assert heard == ["NORTH"]
    assert [(call.arguments, call.result) for call in watched.calls] == [
        ({"shelf": "north"}, "NORTH"),
        ({"input": "south"}, "SOUTH"),
    ]


def test_the_channel_does_not_leak_to_the_caller():
    async def main():
        await scan.ainvoke({"shelf": "north"})
        return current_call(), emit_tool_progress("late")

    with watching() as watched:
        assert asyncio.run(main()) == (None, False)
    assert watched.rows == [("scan", "done")]


def test_a_handled_failure_is_one_even_as_a_plain_string():
    @tool
    def jam(times: int):
        """Jam."""
        raise ToolException("jammed")

    jam.handle_tool_error = jam.handle_validation_error = "Try later."
    with watching() as watched:
        assert [jam.invoke({"times": times}) for times in (1, "many")] == ["Try later."] * 2
    assert [call.error.split(":")[0] for call in watched.calls] == ["ToolException", "ValidationError"]


def test_injected_state_is_no_argument(agent_with):
    def count(shelf: str, state: Annotated[dict, InjectedState]):
        return len(state["messages"])

    with watching() as watched:
        agent_with(count, {"shelf": "north"}).invoke(ASK)
    assert [(call.arguments, call.result) for call in watched.calls] == [({"shelf": "north"}, "2")]


@pytest.mark.parametrize(("status", "state"), [("error", "error"), ("success", "done")])
def test_a_command_is_judged_by_its_message(agent_with, status, state):
    def file(call_id: Annotated[str, InjectedToolCallId]):
        return Command(update={"messages": [ToolMessage("full", tool_call_id=call_id, status=status)]})

    with watching() as watched:
        agent_with(file).invoke(ASK)
    assert [(call.state, call.error or call.result) for call in watched.calls] == [(state, "full")]


def test_an_interrupt_is_a_pause_and_its_resumption_a_new_call(agent_with):
    def pay():
        return interrupt("Sure?")

    agent, thread = agent_with(pay, checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1"}}
    with watching() as watched:
        assert agent.invoke(ASK, thread)["__interrupt__"][0].value == "Sure?"
        agent.invoke(Command(resume="yes"), thread)
    assert watched.rows == [("pay", "interrupted"), ("pay", "done")]
    assert watched.errors == ["paused: the graph was interrupted"]


def test_a_handoff_to_the_parent_graph_succeeds(agent_with):
    def transfer():
        return Command(goto="billing", graph=Command.PARENT)

    graph = StateGraph(MessagesState).add_node("desk", agent_with(transfer, name="desk"), destinations=("billing",))
    graph.add_node("billing", lambda state: {"messages": [("ai", "Paid.")]}).add_edge(START, "desk")
    with watching() as watched:
        assert graph.compile().invoke(ASK)["messages"][-1].content == "Paid."
    assert [(call.name, call.state, call.agent) for call in watched.calls] == [("transfer", "done", "desk")]
