"""The same situations through every framework, each run as its users run it: blocking, async and streamed."""

import asyncio
import re
import threading
from importlib import import_module
from importlib.metadata import distributions

import pytest
from tqdm import trange

from tests.conformance.tools import PATIENCE_S, fields, output_of, scan, scan_later
from toolwatch import tracked

# Each driver's file under drivers/, its class, and the package it needs. Those that the `dev` extra does not install
# run under `make compat`.
DRIVERS = {
    "agno": ("Agno", "agno"),
    "crewai": ("CrewAI", "crewai"),
    "google_adk": ("GoogleADK", "google-adk"),
    "langgraph": ("LangGraph", "langgraph"),
    "llama_index": ("LlamaIndex", "llama-index-core"),
    "openai_agents": ("OpenAIAgents", "openai-agents"),
    "own_agent": ("OwnAgent", "toolwatch"),
    "praisonai": ("PraisonAI", "praisonaiagents"),
    "pydantic_ai": ("PydanticAI", "pydantic-ai-slim"),
    "smolagents": ("Smolagents", "smolagents"),
    "strands": ("Strands", "strands-agents"),
}
INSTALLED = [name for name, (_, package) in DRIVERS.items() if any(distributions(name=package))]

in_every_mode = pytest.mark.parametrize("mode", ["run", "run_async", "run_streamed"])
blocking_and_async = pytest.mark.parametrize("mode", ["run", "run_async"])


@pytest.fixture(params=INSTALLED)
def framework(request):
    return request.param


@pytest.fixture
def driver(framework, server):
    return getattr(import_module(f"tests.conformance.drivers.{framework}"), DRIVERS[framework][0])(server)


@in_every_mode
@pytest.mark.parametrize("tool", [scan, scan_later])
def test_a_call_has_its_arguments_output_and_result_and_the_run_its_answer(calling, driver, mode, tool):
    if tool is scan_later and mode not in driver.ASYNC_TOOLS_IN:
        pytest.skip("the framework takes no async tool in this mode")
    summary = calling(tool, (tool.__name__, {"shelf": 3}, "asked_1"))
    assert fields(summary, "id", "name", "state", "parent", "agent", "arguments", "result", "output") == [
        ("asked_1", tool.__name__, "done", None, "keeper", {"shelf": 3}, "no error on 3", output_of(3))
    ]
    assert summary["answer"] == "All counted."


@blocking_and_async
def test_parallel_calls_of_one_tool_keep_their_own_output(calling, driver, mode):
    together = threading.Barrier(2 if mode in driver.PARALLEL_IN else 1)  # Neither goes on until both have started.

    def meet(shelf: int) -> str:
        """Count the books on a shelf."""
        together.wait(PATIENCE_S)
        return scan(shelf)

    summary = calling(meet, *(("meet", {"shelf": shelf}) for shelf in (1, 2)))
    assert sorted(fields(summary, "result", "arguments", "output")) == [
        (f"no error on {shelf}", {"shelf": shelf}, output_of(shelf)) for shelf in (1, 2)
    ]


@in_every_mode
@pytest.mark.parametrize("handled", [False, True], ids=["raised", "handled"])
def test_a_failure_has_the_tools_message_and_last_fraction(calling, driver, handled):
    def jam(shelf: int) -> str:
        """Fail."""
        scan(shelf)
        raise (driver.HANDLED if handled else ValueError)("the scanner jammed")

    summary = calling(jam, ("jam", {"shelf": 4}))
    [call] = summary["calls"]
    assert (call["state"], call["progress"], call["output"][:3]) == ("error", 0.4, output_of(4))
    assert "the scanner jammed" in call["error"]


def test_a_failure_that_comes_back_as_a_value_fails(calling):
    def lend() -> dict:
        """Refuse."""
        return {"error": "it is on loan"}

    [call] = calling(lend, ("lend", {}))["calls"]
    assert call["state"] == "error"
    assert "it is on loan" in call["error"]


@blocking_and_async
def test_bad_arguments_fail(calling):
    [call] = calling(scan, ("scan", {"aisle": "north"}))["calls"]
    assert (call["state"], call["arguments"]) == ("error", {"aisle": "north"})
    assert re.search("shelf|aisle|Invalid JSON input", call["error"])


@blocking_and_async
def test_an_unknown_tool_fails(calling):
    assert fields(calling(scan, ("shred", {})), "name", "state") == [("shred", "error")]


@blocking_and_async
def test_a_tracked_tool_is_one_row(calling):
    summary = calling(tracked(scan), ("scan", {"shelf": 3}))
    assert fields(summary, "name", "state", "agent", "output") == [("scan", "done", "keeper", output_of(3))]


def test_a_tqdm_loop_drives_the_bar(calling):
    def count(upto: int) -> str:
        """Fail part of the way."""
        for number in trange(10):
            if number == upto:
                raise ValueError("a torn page")
        return "counted"

    [call] = calling(count, ("count", {"upto": 7}))["calls"]
    assert (call["state"], call["progress"]) == ("error", 0.7)
    assert "it/s" not in str(call["output"])


@in_every_mode
def test_a_sub_agent_nests_under_its_call_and_does_not_answer_for_the_run(driver, mode, server, summary_of):
    def delegate() -> str:
        """Ask the clerk."""
        return driver.ask_from_a_tool(driver.agent("clerk", [scan]), "Count.")

    server.script = driver.script("Go.", [("delegate", {})], "All counted.")
    server.script |= driver.script("Count.", [("scan", {"shelf": 2})], "Twelve.")
    summary = summary_of(lambda: driver.ask(mode, driver.agent("keeper", [delegate]), "Go."))
    outer, inner = summary["calls"]
    assert (outer["agent"], outer["result"], outer["parent"]) == ("keeper", "Twelve.", None)
    assert (inner["agent"], inner["output"], inner["parent"]) == ("clerk", output_of(2), outer["id"])
    if driver.USES_HTTP:
        assert [(request["agent"], request["parent"], request["state"]) for request in summary["requests"]] == [
            ("keeper", None, "done"),
            ("clerk", outer["id"], "done"),
            ("clerk", outer["id"], "done"),
            ("keeper", None, "done"),
        ]
    assert summary["answer"] == "All counted."


def test_a_cancelled_call_fails(framework, driver, server, summary_of):
    if not driver.CANCELS_TOOLS:
        pytest.skip("the framework's tools run in threads, which cannot be cancelled")

    async def program():
        started, loop = asyncio.Event(), asyncio.get_running_loop()

        async def wait() -> str:
            """Wait to be cancelled."""
            if framework == "own_agent":  # Its run is no task that could be cancelled, but its tool is.
                asyncio.current_task().cancel()
            else:
                loop.call_soon_threadsafe(started.set)
            await asyncio.sleep(PATIENCE_S)

        run = asyncio.create_task(driver.run_async(driver.agent("keeper", [wait]), "Go."))
        asyncio.ensure_future(started.wait()).add_done_callback(lambda _: run.cancel())
        return repr(await asyncio.gather(run, return_exceptions=True))

    server.script = [[("wait", {})], "Gave up."]
    assert fields(summary_of(lambda: asyncio.run(program())), "state", "error") == [("error", "cancelled")]


def test_a_program_that_imports_its_framework_after_the_probe_has_started(
    framework, driver, server, project, pytestconfig
):
    """In the other tests, the framework is imported before watching begins."""
    server.script = driver.script("Go.", [("scan", {"shelf": 3})], "All counted.")
    script = project.script(f"""
        sys.path.insert(0, {str(pytestconfig.rootpath)!r})
        from tests.conformance.drivers.{framework} import {type(driver).__name__} as Driver
        from tests.conformance.tools import scan
        from tests.support.model_server import ModelServer
        with ModelServer({server.script!r}) as server:
            os.environ.update(server.env)
            driver = Driver(server)
            driver.ask("run", driver.agent("keeper", [scan]), "Go.")
    """)
    ran = project.piped("run", "--record", "run.jsonl", script, text=True)
    assert ran.returncode == 0, ran.stderr
    summary = project.summary()
    assert fields(summary, "name", "state", "inferred", "output") == [("scan", "done", False, output_of(3))]
    assert summary["answer"] == "All counted."
