"""What only Agno does: tools that are generators, teams, confirmations, a cache and a limit on calls."""

import pytest

pytest.importorskip("agno", reason="runs under `make compat`")

from agno.team import Team
from agno.tools import tool

from tests.conformance.drivers.agno import Agno
from tests.conformance.tools import fields, output_of, scan


@pytest.fixture
def driver(server):
    return Agno(server)


def sweep(jams: bool):
    """Report each shelf."""
    yield "north, "
    print("half way")
    if jams:
        raise ValueError("the scanner jammed")
    yield "south"


async def sweep_later(jams: bool):
    """Report each shelf."""
    for text in sweep(jams):
        yield text


@pytest.mark.parametrize(("mode", "function"), [("run", sweep), ("run_async", sweep), ("run_async", sweep_later)])
def test_a_generator_tool_lasts_until_its_end(calling, function):
    summary = calling(function, *((function.__name__, {"jams": jams}) for jams in (False, True)))
    assert sorted(fields(summary, "state", "result", "output")) == [
        ("done", "north, south", ["half way"]),
        ("error", None, ["half way"]),
    ]


@pytest.mark.parametrize("mode", ["run", "run_async", "run_streamed"])
def test_a_team_members_calls_nest_under_the_delegation(driver, mode, server, summary_of):
    def program():
        team = Team([driver.agent("clerk", [scan])], name="desk", model=driver.model(), telemetry=False)
        driver.ask(mode, team, "Go.")

    server.script = driver.script("Count.", [("scan", {"shelf": 2})], "Twelve.")
    server.script |= driver.script(
        "Go.", [("delegate_task_to_member", {"member_id": "clerk", "task": "Count."})], "12."
    )
    summary = summary_of(program)
    outer, inner = summary["calls"]
    assert (outer["agent"], outer["state"], outer["result"]) == ("desk", "done", "Twelve.")
    assert (inner["agent"], inner["parent"], inner["output"]) == ("clerk", outer["id"], output_of(2))
    assert summary["answer"] == "12."


@pytest.mark.parametrize(("decision", "state"), [("confirm", "done"), ("reject", "error")])
def test_a_call_that_needs_confirmation_is_paused_until_the_decision(driver, server, summary_of, decision, state):
    def program():
        agent = driver.agent("keeper", [tool(requires_confirmation=True)(scan)])
        paused = agent.run("Go.")
        getattr(paused.active_requirements[0], decision)()
        return agent.continue_run(paused).content

    server.script = [[("scan", {"shelf": 1})], "All counted."]
    summary = summary_of(program)
    assert fields(summary, "state", "agent") == [("interrupted", "keeper"), (state, "keeper")]
    assert summary["answer"] == "All counted."


def test_a_cache_hit_has_a_row_with_no_output(calling, tmp_path):
    """The unwatched run, which comes first, fills the cache."""
    summary = calling(tool(cache_results=True, cache_dir=str(tmp_path))(scan), ("scan", {"shelf": 1}))
    assert fields(summary, "state", "result", "output") == [("done", "no error on 1", [])]


def test_a_call_over_the_limit_fails(calling):
    summary = calling(scan, ("scan", {"shelf": 1}), ("scan", {"shelf": 2}), tool_call_limit=1)
    assert fields(summary, "state", "arguments") == [("done", {"shelf": 1}), ("error", {"shelf": 2})]


def test_a_call_with_broken_json_fails(calling):
    assert fields(calling(scan, ("scan", '{"shelf": ')), "name", "state", "agent") == [("scan", "error", "keeper")]
