"""The same situations through every framework, each run as its users run it: blocking, async and streamed."""

import asyncio
import json
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from tqdm import trange

from tests.conformance.drivers.langgraph import LangGraph
from tests.conformance.drivers.openai_agents import OpenAIAgents
from tests.conformance.drivers.own_agent import OwnAgent
from tests.conformance.drivers.praisonai import PraisonAI
from tests.conformance.drivers.pydantic_ai import PydanticAI
from toolwatch import emit_tool_progress, tracked, watch
from toolwatch.cli import main

PATIENCE_S = 30  # Only so that a broken test ends.


@pytest.fixture(params=[PraisonAI, LangGraph, PydanticAI, OpenAIAgents, OwnAgent], ids=lambda it: it.__name__)
def driver(request, server, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    return request.param(server)


@pytest.fixture(params=["run", "run_async", "run_streamed"])
def mode(request):
    return request.param


@pytest.fixture
def summary_of(server, tmp_path, capfd):
    """Run a program unwatched and watched, check that it cannot tell, and give what `summary --json` says."""

    def outcome(program):
        server.requests.clear()
        try:
            result = program()
        except Exception as error:
            result = repr(error)
        return result, server.tool_results()

    def run(program):
        record = tmp_path / "run.jsonl"
        with ThreadPoolExecutor() as thread:  # As under `watch`; and a framework may leave a loop in its thread.
            unwatched = thread.submit(outcome, program).result()
        assert watch(lambda: outcome(program), ui="plain", record=record) == unwatched
        assert "Cannot see" not in capfd.readouterr().err
        assert main(["summary", str(record), "--json"]) == 0
        return json.loads(capfd.readouterr().out)

    return run


@pytest.fixture
def calling(driver, mode, server, summary_of):
    """The summary of an agent with one tool, whose model asks for `calls` in one reply and then answers."""

    def run(tool, *calls):
        server.script = [list(calls), "All counted."]
        return summary_of(lambda: driver.ask(mode, driver.agent("main", [tool]), "Go."))

    return run


def fields(summary, *names):
    return [tuple(call[name] for name in names) for call in summary["calls"]]


def scan(shelf: int) -> str:
    """Count the books on a shelf."""
    emit_tool_progress(f"emitted {shelf}", progress=shelf / 10)
    print(f"printed {shelf}")
    print(f"warned {shelf}", file=sys.stderr)
    return f"no error on {shelf}"


async def scan_later(shelf: int) -> str:
    """Count the books on a shelf."""
    await asyncio.sleep(0)
    return scan(shelf)


def output_of(shelf):
    return [f"emitted {shelf}", f"printed {shelf}", f"warned {shelf}"]


@pytest.mark.parametrize("tool", [scan, scan_later])
def test_a_call_has_its_arguments_output_and_result_and_the_run_its_answer(calling, driver, mode, tool):
    if (type(driver), mode, tool) == (LangGraph, "run", scan_later):
        pytest.skip("LangGraph runs async tools only in an async run")
    summary = calling(tool, (tool.__name__, {"shelf": 3}, "asked_1"))
    assert fields(summary, "id", "name", "state", "parent", "agent", "arguments", "result", "output") == [
        ("asked_1", tool.__name__, "done", None, "main", {"shelf": 3}, "no error on 3", output_of(3))
    ]
    assert summary["answer"] == "All counted."


def test_parallel_calls_of_one_tool_keep_their_own_output(calling, driver):
    # PraisonAI runs the calls of a reply in turn. Elsewhere neither goes on until both have started.
    together = threading.Barrier(1 if isinstance(driver, PraisonAI) else 2)

    def meet(shelf: int) -> str:
        """Count the books on a shelf."""
        together.wait(PATIENCE_S)
        return scan(shelf)

    summary = calling(meet, *(("meet", {"shelf": shelf}) for shelf in (1, 2)))
    assert sorted(fields(summary, "result", "arguments", "output")) == [
        (f"no error on {shelf}", {"shelf": shelf}, output_of(shelf)) for shelf in (1, 2)
    ]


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


def test_bad_arguments_fail(calling):
    [call] = calling(scan, ("scan", {"aisle": "north"}))["calls"]
    assert (call["state"], call["arguments"]) == ("error", {"aisle": "north"})
    assert re.search("shelf|aisle|Invalid JSON input", call["error"])


def test_an_unknown_tool_fails(calling):
    assert fields(calling(scan, ("shred", {})), "name", "state") == [("shred", "error")]


def test_a_tracked_tool_is_one_row(calling):
    summary = calling(tracked(scan), ("scan", {"shelf": 3}))
    assert fields(summary, "name", "state", "agent", "output") == [("scan", "done", "main", output_of(3))]


def test_a_tqdm_loop_drives_the_bar(calling):
    def count(upto: int) -> str:
        """Fail part of the way."""
        for number in trange(10):
            if number == upto:
                raise ValueError("a torn page")
        return "counted"

    assert fields(calling(count, ("count", {"upto": 7})), "state", "progress", "output") == [("error", 0.7, [])]


def test_a_sub_agent_nests_under_its_call_and_does_not_answer_for_the_run(driver, mode, server, summary_of):
    def delegate() -> str:
        """Ask the clerk."""
        return driver.ask("run_async", driver.agent("clerk", [scan]), "Count.")

    server.script = {"Go.": [[("delegate", {})], "All counted."], "Count.": [[("scan", {"shelf": 2})], "Twelve."]}
    summary = summary_of(lambda: driver.ask(mode, driver.agent("main", [delegate]), "Go."))
    outer, inner = summary["calls"]
    assert (outer["agent"], outer["result"], outer["parent"]) == ("main", "Twelve.", None)
    assert (inner["agent"], inner["output"], inner["parent"]) == ("clerk", output_of(2), outer["id"])
    assert summary["answer"] == "All counted."


def test_a_cancelled_call_fails(driver, server, summary_of):
    async def program():
        started, loop = asyncio.Event(), asyncio.get_running_loop()

        async def wait() -> str:
            """Wait to be cancelled."""
            if isinstance(driver, OwnAgent):  # Its run is no task that could be cancelled, but its tool is.
                asyncio.current_task().cancel()
            else:
                loop.call_soon_threadsafe(started.set)
            await asyncio.sleep(PATIENCE_S)

        run = asyncio.create_task(driver.run_async(driver.agent("main", [wait]), "Go."))
        asyncio.ensure_future(started.wait()).add_done_callback(lambda _: run.cancel())
        return repr(await asyncio.gather(run, return_exceptions=True))

    server.script = [[("wait", {})], "Gave up."]
    assert fields(summary_of(lambda: asyncio.run(program())), "state", "error") == [("error", "cancelled")]
