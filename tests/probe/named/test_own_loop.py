"""A hand-written loop whose tools are plain functions."""

import json
import sys
from textwrap import dedent

import pytest

pytestmark = pytest.mark.skipif(sys.version_info < (3, 12), reason="sys.monitoring is new in Python 3.12")

LOOP = """
import asyncio, json, subprocess, httpx

def agent(run, task="Go.", **tools):
    offered = [
        {"type": "function", "function": {"name": name, "parameters": {"properties": dict.fromkeys(names.split(), {})}}}
        for name, names in tools.items()
    ]
    messages = [{"role": "user", "content": task}]
    while True:
        body = {"model": "m", "messages": messages, "tools": offered}
        reply = httpx.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body)
        messages.append(message := reply.json()["choices"][0]["message"])
        if "tool_calls" not in message:
            return message["content"]
        for call in message["tool_calls"]:
            result = run(**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": str(result)})
"""
NORTH = [[("scan", {"shelf": "north"})], "Done."]


@pytest.fixture
def run(project, server):
    def run(source, script=NORTH, command=(), **settings):
        server.script = script
        name = project.script(LOOP + dedent(source))
        run.process = project.piped(
            "run", "--record", "run.jsonl", sys.executable, *command, name, env=server.env, **settings
        )
        run.events = [json.loads(line) for line in (project.folder / "run.jsonl").read_text().splitlines()]
        run.output = "".join(event.get("content", "") for event in run.events if event.get("type") == "tool_progress")
        return project.summary()["calls"]

    return run


def rows(calls):
    return [(call["arguments"], call["state"], call["inferred"]) for call in calls]


EXACT = [({"shelf": "north"}, "done", False)]


def test_a_function_has_its_output_bar_subprocess_and_result(run):
    (call,) = run("""
        from tqdm import tqdm
        def scan(shelf, key="not for the screen"):
            print("printed")
            subprocess.run(["echo", "echoed"])
            list(tqdm(range(2)))
            return 7
        agent(scan, scan="shelf")
        print("outside")
    """)
    assert rows([call]) == EXACT
    assert run.output.split() == ["printed", "echoed"]
    assert any(event.get("metadata", {}).get("progress") == 1 for event in run.events)
    assert [event["tool_call"]["result"] for event in run.events if event.get("type") == "tool_call_result"] == [7]


@pytest.mark.parametrize(
    ("tool", "runner"),
    [
        ("class A:\n def scan(self, shelf): print('in')", "A().scan"),
        ("def scan(**given): print('in')", "scan"),
        ("async def scan(shelf): await asyncio.sleep(0); print('in')", "lambda shelf: asyncio.run(scan(shelf))"),
        (
            "async def work(): print('in')\ndef scan(shelf): return work()",
            "lambda shelf: asyncio.run(scan(shelf))",
        ),
        ("def scan(shelf): yield; print('in'); yield", "lambda shelf: [print('out') for _ in scan(shelf)]"),
        (
            "async def scan(shelf): yield; await asyncio.sleep(0); print('in')\n"
            "async def read(items): [print('out') async for _ in items]",
            "lambda shelf: asyncio.run(read(scan(shelf)))",
        ),
        ("def scan(shelf, n=3): return scan(shelf, n - 1) if n else print('in')", "scan"),
        ("@tracked\ndef scan(shelf): print('in')", "scan"),
        ("def scan(shelf):\n with tool_call('scan'): print('in')", "scan"),
    ],
)
def test_each_kind_of_function_is_one_call(run, tool, runner):
    assert rows(run(f"{tool}\nagent({runner}, scan='shelf')")) == EXACT
    assert run.output.split() == ["in"]


def test_a_function_that_only_shares_the_name_gets_no_row(run):
    calls = run("""
        class Disk:
            def scan(self, sector): print("other parameters")
        def scan(shelf): print(shelf)
        def run(shelf):
            Disk().scan(shelf)
            scan("other argument")
            scan(shelf)
        scan("north")
        agent(run, scan="shelf")
        scan("north")
    """)
    assert (rows(calls), run.output.split()) == (EXACT, ["north"])


def test_a_librarys_function_is_not_a_tool_without_parameters(run):
    source = """
        def close(): print("mine")
        agent(lambda: (httpx.Client().close(), close()), close="")
    """
    assert rows(run(source, [[("close", {})], "Done."])) == [({}, "done", False)]
    assert run.output.split() == ["mine"]


def test_a_tool_that_crashes_the_loop_fails(run):
    (call,) = run("def scan(shelf): raise KeyError(shelf)\nagent(scan, scan='shelf')")
    assert (call["state"], call["error"], call["inferred"]) == ("error", "KeyError: 'north'", False)
    assert b"probe" not in run.process.stderr


def test_a_retry_is_a_row_of_its_own(run):
    calls = run("""
        def scan(shelf, divisor): return 1 / divisor
        def run(shelf):
            try: scan(shelf, 0)
            except ZeroDivisionError: return scan(shelf, 1)
        agent(run, scan="shelf")
    """)
    assert [call["state"] for call in calls] == ["error", "done"]


def test_a_generator_that_is_dropped_is_interrupted(run):
    (call,) = run("def scan(shelf): yield 1; yield 2\nagent(lambda shelf: next(scan(shelf)), scan='shelf')")
    assert (call["state"], call["error"]) == ("interrupted", "stopped early")


def test_an_agent_inside_a_tool_nests(run):
    source = """
        def scan(shelf): return agent(scan, "Deeper.", scan="shelf") if shelf == "north" else 1
        agent(scan, scan="shelf")
    """
    outer, inner = run(source, {"Go.": NORTH, "Deeper.": [[("scan", {"shelf": "top"})], "Done."]})
    assert (inner["parent"], inner["inferred"]) == (outer["id"], False)


def test_a_debugger_stops_in_the_tool(run):
    source = "def scan(shelf):\n breakpoint()\n found = shelf.upper()\n return found\nagent(scan, scan='shelf')"
    assert rows(run(source, input=b"n\nn\np found\nc\n")) == EXACT
    assert b"'NORTH'" in run.process.stdout


@pytest.mark.parametrize("core", ["sysmon", "ctrace"])
def test_coverage_measures_the_tool(run, project, core):
    coverage = pytest.importorskip("coverage")
    (project.folder / ".coveragerc").write_text(f"[run]\ncore = {core}")
    source = "def scan(shelf):\n return 1\nagent(scan, scan='shelf')"
    assert rows(run(source, command=("-m", "coverage", "run"))) == EXACT
    measured = coverage.CoverageData(project.folder / ".coverage")
    measured.read()
    script = project.folder / "agent.py"
    assert script.read_text().splitlines().index(" return 1") + 1 in measured.lines(str(script))


def test_watch_finds_a_tool_and_then_gives_monitoring_back(project, server):
    server.script = NORTH
    source = """
        from toolwatch import watch
        def scan(shelf): return 1
        watch(lambda: agent(scan, scan="shelf"), record="run.jsonl")
        assert not any(map(sys.monitoring.get_tool, range(6)))
    """
    process = project.run([sys.executable, project.script(LOOP + dedent(source))], env=server.env)
    assert process.returncode == 0, process.stderr.decode()
    assert rows(project.summary()["calls"]) == EXACT


def test_parallel_tasks_keep_their_calls_apart_and_one_is_cancelled(run):
    source = """
        async def scan(shelf, other_has_started):
            print(shelf)
            if shelf == "north":
                await other_has_started.wait()
                return print("again")
            other_has_started.set()
            await asyncio.Event().wait()
        async def both():
            event = asyncio.Event()
            north, south = (asyncio.create_task(scan(shelf, event)) for shelf in ("north", "south"))
            await north
            south.cancel()
        agent(lambda shelf: shelf == "north" and asyncio.run(both()), scan="shelf")
    """
    calls = run(source, [[("scan", {"shelf": "north"}), ("scan", {"shelf": "south"})], "Done."])
    assert [(call["state"], call["output"]) for call in calls] == [("done", ["north", "again"]), ("error", ["south"])]
