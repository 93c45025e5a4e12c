"""What only smolagents does: code as actions, managed agents, and the `final_answer` tool."""

import pytest

pytest.importorskip("smolagents", reason="runs under `make compat`")

from smolagents import CodeAgent

from tests.conformance.drivers.smolagents import Smolagents
from tests.conformance.tools import fields, jam, output_of, scan


@pytest.fixture
def driver(server):
    return Smolagents(server)


def code(*lines):
    return "\n".join(["Thought: count.", "<code>", *lines, "</code>"])


def test_the_tools_that_code_calls_nest_under_it(driver, server, summary_of):
    server.script = {"Go.": [code("print(scan(1))", "scan(shelf=2)"), code("final_answer('All counted.')")]}
    summary = summary_of(lambda: driver.run(driver.agent("keeper", [scan], CodeAgent), "Go."))
    step = summary["calls"][0]["id"]
    assert fields(summary, "name", "state", "parent", "agent", "output") == [
        ("python_interpreter", "done", None, "keeper", ["no error on 1"]),
        ("scan", "done", step, "keeper", output_of(1)),
        ("scan", "done", step, "keeper", output_of(2)),
        ("python_interpreter", "done", None, "keeper", []),
    ]
    assert fields(summary, "arguments")[1:3] == [({"shelf": 1},), ({"shelf": 2},)]
    assert summary["answer"] == "All counted."


def test_code_that_fails_keeps_what_it_printed(driver, server, summary_of):
    server.script = {"Go.": [code("print('starting')", "jam(1)"), code("final_answer('Gave up.')")]}
    summary = summary_of(lambda: driver.run(driver.agent("keeper", [jam], CodeAgent), "Go."))
    step, tool, _ = summary["calls"]
    assert (step["state"], step["output"], tool["state"]) == ("error", ["starting"], "error")
    assert "the scanner jammed" in step["error"]


@pytest.mark.parametrize("writes_code", [False, True])
def test_a_managed_agent_is_one_row_with_its_calls_under_it(driver, server, summary_of, writes_code):
    def program():
        options = {"kind": CodeAgent} if writes_code else {}
        return driver.run(driver.agent("keeper", [], managed_agents=[driver.agent("clerk", [scan])], **options), "Go.")

    server.script = driver.script("Go.", [("clerk", {"task": "Count."})], "All counted.")
    if writes_code:
        server.script["Go."] = [code("clerk(task='Count.')", "final_answer('All counted.')")]
    server.script |= driver.script("Count.", [("scan", {"shelf": 2})], "Twelve.")
    summary = summary_of(program)
    outer, inner = summary["calls"][writes_code:]
    assert (outer["name"], outer["agent"], outer["arguments"]) == ("clerk", "keeper", {"task": "Count."})
    assert (inner["name"], inner["agent"], inner["parent"]) == ("scan", "clerk", outer["id"])
    assert summary["answer"] == "All counted."


def test_a_final_answer_has_a_row_only_if_it_fails(calling):
    summary = calling(scan, ("final_answer", {"reply": "Twelve."}))
    assert fields(summary, "name", "state") == [("final_answer", "error")]
    assert summary["answer"] == "All counted."


def test_the_same_call_twice_in_a_reply_keeps_both_ids(calling):
    summary = calling(scan, ("scan", {"shelf": 1}, "first"), ("scan", {"shelf": 1}, "second"))
    assert sorted(fields(summary, "id", "state")) == [("first", "done"), ("second", "done")]


def test_calling_an_agent_that_nobody_manages_is_no_tool_call(driver, server, summary_of):
    server.script = driver.script("Go.", [("scan", {"shelf": 1})], "All counted.")
    assert fields(summary_of(lambda: driver.agent("keeper", [scan])("Go.")), "name", "state") == [("scan", "done")]
