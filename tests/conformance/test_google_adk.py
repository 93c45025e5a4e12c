"""What only Google ADK does: workflow nodes, live sessions with a thread pool, confirmations and transfers."""

import asyncio
import threading
from contextlib import aclosing, asynccontextmanager

import pytest

pytest.importorskip("google.adk", reason="runs under `make compat`")

from google.adk import Agent, Workflow
from google.adk.agents import LiveRequestQueue
from google.adk.agents.run_config import RunConfig, ToolThreadPoolConfig
from google.adk.models.base_llm import BaseLlm
from google.adk.models.base_llm_connection import BaseLlmConnection
from google.adk.models.llm_response import LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.tools import AgentTool, FunctionTool, LongRunningFunctionTool
from google.genai import types

from tests.conformance.drivers.google_adk import GoogleADK
from tests.conformance.tools import fields, jam, output_of, scan


@pytest.fixture
def driver(server):
    return GoogleADK(server)


@pytest.mark.parametrize(("tool", "state", "output"), [(scan, "done", output_of(2)), (jam, "error", [])])
def test_a_tool_that_is_a_workflow_node_has_a_row(driver, summary_of, tool, state, output):
    def program():
        return driver.ask("run_async", Workflow(name="rounds", edges=[("START", FunctionTool(tool))]), '{"shelf": 2}')

    assert fields(summary_of(program), "state", "arguments", "output") == [(state, {"shelf": 2}, output)]


class LiveModel(BaseLlm):
    """A live session in which the model makes one call, and then waits."""

    async def generate_content_async(self, llm_request, stream=False):
        raise NotImplementedError

    @asynccontextmanager
    async def connect(self, llm_request):
        yield _Session()


class _Session(BaseLlmConnection):
    async def send_history(self, *_, **__):
        pass

    send_content = send_realtime = close = send_history

    async def receive(self):
        call = types.FunctionCall(id="asked_1", name="scan_aside", args={"shelf": 2})
        yield LlmResponse(content=types.ModelContent(types.Part(function_call=call)))
        await asyncio.Future()


def test_a_live_sessions_tool_keeps_its_output_in_the_thread_pool(summary_of):
    def scan_aside(shelf: int) -> str:
        """Count the books on a shelf."""
        assert threading.current_thread().name.startswith("adk_tool")
        return scan(shelf)

    async def program():
        runner = InMemoryRunner(Agent(name="keeper", model=LiveModel(model="live"), tools=[scan_aside]))
        runner.auto_create_session = True
        config = RunConfig(tool_thread_pool_config=ToolThreadPoolConfig())
        session = {"user_id": "reader", "session_id": "visit", "live_request_queue": LiveRequestQueue()}
        async with aclosing(runner.run_live(**session, run_config=config)) as events:
            async for event in events:
                if responses := event.get_function_responses():
                    return responses[0].response
        return None

    summary = summary_of(lambda: asyncio.run(program()))
    assert fields(summary, "id", "state", "agent", "output") == [("asked_1", "done", "keeper", output_of(2))]


def test_a_call_that_needs_confirmation_is_paused(calling):
    summary = calling(FunctionTool(scan, require_confirmation=True), ("scan", {"shelf": 1}))
    assert fields(summary, "state", "error") == [("interrupted", "paused: waiting for approval")]


@pytest.mark.parametrize(
    ("interim", "state"), [(None, "interrupted"), ({"status": "pending"}, "interrupted"), ({"error": "shut"}, "error")]
)
def test_a_long_running_tool_is_paused_unless_it_fails_to_start(calling, interim, state):
    def order():
        """Order a book."""
        return interim

    assert fields(calling(LongRunningFunctionTool(order), ("order", {})), "state") == [(state,)]


@pytest.mark.parametrize(("reply", "state"), [({"error": "closed"}, "error"), ({"books": 12}, "done")])
def test_a_call_that_a_callback_answers_is_judged_by_that_answer(calling, reply, state):
    summary = calling(scan, ("scan", {"shelf": 1}), before_tool_callback=lambda **_: reply)
    assert fields(summary, "state", "output") == [(state, [])]


def test_a_result_with_an_error_status_fails(calling):
    def lend() -> dict:
        """Refuse."""
        return {"status": "error", "error_message": "it is on loan"}

    [call] = calling(lend, ("lend", {}))["calls"]
    assert call["state"] == "error"
    assert "it is on loan" in call["error"]


def test_an_agent_as_a_tool_nests(driver, server, summary_of):
    server.script = driver.script("Go.", [("clerk", {"request": "Count."})], "All counted.")
    server.script |= driver.script("Count.", [("scan", {"shelf": 2})], "Twelve.")
    summary = summary_of(lambda: driver.run(driver.agent("keeper", [AgentTool(driver.agent("clerk", [scan]))]), "Go."))
    outer, inner = summary["calls"]
    assert (outer["result"], inner["agent"], inner["parent"]) == ("Twelve.", "clerk", outer["id"])
    assert summary["answer"] == "All counted."


def test_after_a_transfer_the_calls_are_the_new_agents(driver, server, summary_of):
    server.script = driver.script("transfer_to_agent", [("scan", {"shelf": 2})], "Twelve.")
    server.script["Go."] = [[("transfer_to_agent", {"agent_name": "clerk"})]]
    summary = summary_of(
        lambda: driver.run(driver.agent("keeper", [], sub_agents=[driver.agent("clerk", [scan])]), "Go.")
    )
    assert fields(summary, "name", "state", "agent", "parent") == [
        ("transfer_to_agent", "done", "keeper", None),
        ("scan", "done", "clerk", None),
    ]
    assert summary["answer"] == "Twelve."
