"""Which call a line of output belongs to."""

import pytest

WAYS = {
    "inherited": "subprocess.run(BUILD)",
    "one pipe": "assert subprocess.check_output(BUILD) == BYTES",
    "two pipes": "assert subprocess.run(BUILD, capture_output=True).stdout == BYTES",
    "line by line": "assert b''.join(subprocess.Popen(BUILD, stdout=-1).stdout) == BYTES",
    "unbuffered": "assert subprocess.Popen(BUILD, stdout=-1, bufsize=0).stdout.read() == BYTES",
    "a log file": "subprocess.run(BUILD, stdout=open('log', 'w')); assert open('log', 'rb').read() == BYTES",
    "asyncio": "assert asyncio.run(build(stdout=-1)) == BYTES",
    "asyncio, inherited": "asyncio.run(build())",
}
BUILDS = """
import asyncio, subprocess
BUILD, BYTES = ["sh", "-c", "echo compiling; cat gate; printf 'linked \\\\377'"], b"compiling\\nlinked \\xff"
async def build(**streams):
    return (await (await asyncio.create_subprocess_exec(*BUILD, **streams)).communicate())[0]
"""


@pytest.mark.parametrize("way", WAYS)
def test_a_subprocesss_output_shows_on_its_call_as_it_is_written(project, way):
    script = project.script(f"{BUILDS}with tool_call('make'):\n    {WAYS[way]}")
    terminal = project.on_terminal("run", "--ui", "plain", "--record", "run.jsonl", script)
    terminal.until(lambda: project.recorded('"content":"compiling'))
    project.open_gate()
    assert terminal.exit_code() == 0
    assert project.calls()["make"]["output"] == ["compiling", "linked \ufffd"]


def test_it_also_reaches_a_redirected_output_in_order(project):
    script = project.script("""
        import subprocess
        with tool_call("make"):
            for n in range(5):
                subprocess.run(["echo", f"child {n}"])
                print("parent", n, flush=True)
    """)
    lines = [f"{who} {n}" for n in range(5) for who in ("child", "parent")]
    assert project.piped("run", "--record", "run.jsonl", script).stdout.decode().splitlines() == lines
    assert project.calls()["make"]["output"] == lines


def test_a_captured_line_that_the_tool_reports_itself_shows_once(project):
    script = project.script("""
        import subprocess
        with tool_call("make"):
            for line in subprocess.Popen(["seq", "3"], stdout=-1, text=True).stdout:
                emit_tool_progress(line.strip(), progress=int(line) / 3)
    """)
    project.piped("run", "--record", "run.jsonl", script, check=True)
    assert (project.calls()["make"]["output"], project.calls()["make"]["progress"]) == (["1", "2", "3"], 1)


def test_captured_data_is_counted_and_not_copied(project):
    script = project.script("""
        import subprocess
        with tool_call("dump"): assert len(subprocess.check_output(["head", "-c", "20000000", "/dev/zero"])) == 20000000
    """)
    project.piped("run", "--record", "run.jsonl", script, check=True)
    assert (project.folder / "run.jsonl").stat().st_size < 20_000
    assert "bytes of binary output not shown" in project.calls()["dump"]["output"][-1]


def test_prints_and_logs_land_on_their_own_call(project):
    script = project.script("""
        import asyncio, logging
        from concurrent.futures import ThreadPoolExecutor
        logging.basicConfig(format="%(message)s")
        together = threading.Barrier(2)
        def in_thread(name):
            with tool_call(name):
                print(name, end=" ")
                together.wait()
                print("joined")
                logging.warning("%s logged", name)
                print("unfinished", end="")
        async def in_task(name):
            with tool_call(name):
                print("\\x1b[3", end="")
                await asyncio.sleep(0)
                print(f"1m{name}\\x1b[0m\\x1b[K")
        async def both(): await asyncio.gather(in_task("c"), in_task("d"))
        list(ThreadPoolExecutor().map(in_thread, "ab"))
        asyncio.run(both())
        print("outside")
    """)
    project.piped("run", "--record", "run.jsonl", script, check=True)
    outputs = {name: call["output"] for name, call in project.calls().items()}
    assert outputs == {name: [f"{name} joined", f"{name} logged", "unfinished"] for name in "ab"} | {
        "c": ["c"],
        "d": ["d"],
    }
    assert project.summary()["console"] == ["outside"]


def test_work_that_is_handed_to_a_thread_or_a_pool_stays_with_its_call(project):
    script = project.script("""
        from concurrent.futures import ThreadPoolExecutor
        from multiprocessing.pool import ThreadPool
        executor, pool = ThreadPoolExecutor(1), ThreadPool(1)
        with tool_call("a"):
            thread = threading.Thread(target=emit_tool_progress, args=["thread"]); thread.start(); thread.join()
            executor.submit(print, "executor").result()
            with tool_call("b"):
                executor.submit(print, "the same worker").result()
                pool.map(print, ["pool"])
    """)
    project.piped("run", "--record", "run.jsonl", script, check=True)
    outputs = {name: call["output"] for name, call in project.calls().items()}
    assert outputs == {"a": ["thread", "executor"], "b": ["the same worker", "pool"]}


def test_a_flood_from_threads_loses_no_line_and_keeps_each_ones_order(project):
    script = project.script("""
        def talk(name):
            with tool_call(name):
                for n in range(5000): print(n)
        for name in "abcd": threading.Thread(target=talk, args=[name]).start()
    """)
    assert project.on_terminal("run", "--exit-when-done", "--record", "run.jsonl", script).exit_code() == 0
    assert [call["output"] for call in project.summary()["calls"]] == [list(map(str, range(5000)))] * 4
