"""What only CrewAI does: a cache, hooks that block, usage limits, delegation, and calls written as text."""

import pytest

pytest.importorskip("crewai", reason="runs under `make compat`")

from crewai.agents.step_executor import StepExecutor
from crewai.hooks import clear_all_tool_call_hooks, register_before_tool_call_hook
from crewai.tools import tool
from crewai.tools.tool_failure import ToolFailure
from crewai.utilities.agent_utils import MAX_REPEATED_TOOL_CALLS
from crewai.utilities.planning_types import TodoItem
from crewai.utilities.step_execution_context import StepExecutionContext

from tests.conformance.drivers.crewai import CrewAI
from tests.conformance.tools import fields, jam, output_of, scan


@pytest.fixture
def driver(server):
    return CrewAI(server)


@pytest.fixture(params=["native", "text"])
def in_turn(request, driver, server, summary_of, monkeypatch):
    """The summary of a crew whose model makes one call in each reply, natively or as text, and then answers."""

    def run(function, *calls, limit=None, **options):
        def program():
            agent = driver.agent("keeper", [tool(max_usage_count=limit)(function)])
            if request.param == "text":
                monkeypatch.setattr(type(agent.llm), "supports_function_calling", lambda _: False)
            return driver.crew(agent, "Go.", **options).kickoff().raw

        if request.param == "text":
            replies = [f"Thought: count.\nAction: {name}\nAction Input: {arguments}" for name, arguments in calls]
            server.script = {"Go.": [*replies, "Thought: done.\nFinal Answer: All counted."]}
        else:
            server.script = {"Go.": [*([call] for call in calls), "All counted."]}
        summary = summary_of(program)
        assert summary["answer"] == "All counted."
        return summary

    return run


def shelf(number):
    return "scan", f'{{"shelf": {number}}}'


def test_a_cache_hit_has_a_row_with_no_output(in_turn):
    assert fields(in_turn(scan, shelf(1), shelf(2), shelf(1), cache=True), "state", "agent", "output") == [
        ("done", "keeper", output_of(1)),
        ("done", "keeper", output_of(2)),
        ("done", "keeper", []),
    ]


def test_a_blocked_call_fails(in_turn):
    register_before_tool_call_hook(lambda context: False)
    try:
        [call] = in_turn(scan, shelf(1))["calls"]
    finally:
        clear_all_tool_call_hooks()
    assert (call["state"], call["output"]) == ("error", [])
    assert "blocked by a hook" in call["error"]


def test_a_call_over_the_usage_limit_fails(in_turn):
    assert fields(in_turn(scan, shelf(1), shelf(2), limit=1), "state") == [("done",), ("error",)]


def test_a_raise_an_unknown_tool_and_broken_arguments_fail(in_turn):
    summary = in_turn(jam, ("jam", '{"shelf": 1}'), ("shred", "{}"), ("jam", '{"shelf": '))
    assert fields(summary, "name", "state") == [("jam", "error"), ("shred", "error"), ("jam", "error")]
    assert "the scanner jammed" in summary["calls"][0]["error"]


def test_a_returned_failure_fails_even_where_the_crew_ignores_it(in_turn):
    def lend() -> ToolFailure:
        """Refuse."""
        return ToolFailure(message="it is on loan")

    summary = in_turn(lend, ("lend", "{}"), tool_failure_policy="ignore")
    assert fields(summary, "state", "error") == [("error", "it is on loan")]


def test_delegation_nests_and_fails_for_an_unknown_coworker(driver, server, summary_of):
    def program():
        keeper, clerk = driver.agent("keeper", [], allow_delegation=True), driver.agent("clerk", [scan])
        return driver.crew(keeper, "Go.", clerk).kickoff().raw

    task = {"task": "Count.", "context": "North wing."}
    delegations = [[("delegate_work_to_coworker", task | {"coworker": name})] for name in ("porter", "clerk")]
    server.script = {"Go.": [*delegations, "All counted."], "Count.": [[shelf(2)], "Twelve."]}
    summary = summary_of(program)
    assert fields(summary, "state", "agent", "parent") == [
        ("error", "keeper", None),
        ("done", "keeper", None),
        ("done", "clerk", summary["calls"][1]["id"]),
    ]
    assert summary["answer"] == "All counted."


def test_a_tool_that_the_program_calls_itself_has_a_row(summary_of):
    summary = summary_of(lambda: tool("Scan a Shelf")(scan).run(shelf=1))
    assert fields(summary, "name", "state", "output") == [("scan_a_shelf", "done", output_of(1))]


def test_a_coworker_that_repeats_itself_does_not_fail_the_delegation(driver, server, summary_of):
    def program():
        keeper, clerk = driver.agent("keeper", [], allow_delegation=True), driver.agent("clerk", [scan])
        return driver.crew(keeper, "Go.", clerk).kickoff().raw

    delegation = "delegate_work_to_coworker", {"task": "Count.", "context": "North wing.", "coworker": "clerk"}
    server.script = {"Go.": [[delegation], "All counted."], "Count.": [[shelf(2)]] * MAX_REPEATED_TOOL_CALLS + ["12."]}
    assert fields(summary_of(program), "state") == [("done",)] * (1 + MAX_REPEATED_TOOL_CALLS)


def test_the_calls_in_a_step_of_a_plan_have_rows(driver, server, summary_of):
    def program():
        agent = driver.agent("keeper", [scan, jam])
        executor = StepExecutor(agent.llm, [each.to_structured_tool() for each in agent.tools], agent, agent.tools)
        return executor.execute(
            TodoItem(step_number=1, description="Go."), StepExecutionContext("Count.", "12.")
        ).result

    server.script = {"Go.": [[shelf(1), ("jam", {"shelf": 2}), ("shred", {})], "All counted."]}
    assert fields(summary_of(program), "name", "state", "agent", "result") == [
        ("scan", "done", "keeper", "no error on 1"),
        ("jam", "error", "keeper", None),
        ("shred", "error", "keeper", None),
    ]
