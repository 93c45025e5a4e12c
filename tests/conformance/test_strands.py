"""What only Strands does: tools that stream, hooks that cancel or interrupt, and background tools."""

import pytest

pytest.importorskip("strands", reason="runs under `make compat`")

from strands.hooks import BeforeToolCallEvent

from tests.conformance.drivers.strands import Strands
from tests.conformance.tools import fields, jam, output_of, scan


@pytest.fixture
def driver(server):
    return Strands(server)


def test_what_a_tool_yields_is_its_output_and_the_last_item_its_result(calling):
    async def sweep():
        """Report each shelf."""
        yield "north"
        yield "south"

    assert fields(calling(sweep, ("sweep", {})), "state", "output", "result") == [("done", ["north", "south"], "south")]


def test_a_result_with_an_error_status_fails(calling):
    def lend() -> dict:
        """Refuse."""
        return {"status": "error", "content": [{"text": "it is on loan"}]}

    assert fields(calling(lend, ("lend", {})), "state", "error") == [("error", "it is on loan")]


def test_a_call_that_a_hook_cancels_fails(calling):
    def forbid(event: BeforeToolCallEvent):
        event.cancel_tool = "the library is closed"

    summary = calling(scan, ("scan", {"shelf": 1}), hooks=[forbid])
    assert fields(summary, "state", "error", "output") == [("error", "the library is closed", [])]


def test_an_interrupt_pauses_the_call_and_its_resumption_is_a_new_row(driver, server, summary_of):
    def ask_first(event: BeforeToolCallEvent):
        event.interrupt("approval")

    def program():
        agent = driver.agent("keeper", [scan], hooks=[ask_first])
        [interrupt] = agent("Go.").interrupts
        return str(agent([{"interruptResponse": {"interruptId": interrupt.id, "response": "yes"}}]))

    server.script = driver.script("Go.", [("scan", {"shelf": 1})], "All counted.")
    summary = summary_of(program)
    assert fields(summary, "state", "output") == [("interrupted", []), ("done", output_of(1))]
    assert summary["answer"] == "All counted."


def test_a_background_tool_that_fails_is_never_shown_as_done(driver, server, summary_of):
    def program():
        driver.run(driver.agent("keeper", [jam], background_tasks={"always": ["jam"]}), "Go.")
        server.requests.clear()  # They name the task by a random id.

    server.script = {"Go.": [[("jam", {"shelf": 1})], "Started.", "Gave up."]}
    summary = summary_of(program)
    assert fields(summary, "name", "state") == [("jam", "interrupted"), ("jam", "error")]


def test_a_tool_that_the_program_calls_itself_has_a_row(driver, summary_of):
    agent = driver.agent("keeper", [scan])
    summary = summary_of(lambda: agent.tool.scan(shelf=1)["content"])
    assert fields(summary, "name", "state", "output") == [("scan", "done", output_of(1))]


def test_an_agent_as_a_tool_nests(driver, server, summary_of):
    server.script = driver.script("Go.", [("clerk", {"input": "Count."})], "All counted.")
    server.script |= driver.script("Count.", [("scan", {"shelf": 2})], "Twelve.")
    summary = summary_of(lambda: driver.run(driver.agent("keeper", [driver.agent("clerk", [scan]).as_tool()]), "Go."))
    outer, inner = summary["calls"]
    assert (outer["state"], inner["agent"], inner["parent"]) == ("done", "clerk", outer["id"])
    assert summary["answer"] == "All counted."
