"""A watched script behaves as it does under `python`, in a thread and in a child process."""

import json
import subprocess
import sys

import pytest

from tests.support.terminal import COMMAND, environment

pytestmark = pytest.mark.parametrize("how", [["run"], ["run", "--isolate"]], ids=["thread", "isolate"])


def unwatched(project, *arguments, **settings):
    return subprocess.run(
        [sys.executable, *arguments], cwd=project.folder, env=environment(), capture_output=True, **settings
    )


def test_a_script_finds_all_that_python_gives_it(project, how):
    (project.folder / "pkg").mkdir()
    project.script("VALUE = 7", "pkg/tui.py")
    script = project.script(
        """
        import asyncio, atexit, pickle, subprocess, tui
        class Point: pass
        print(sys.argv, __name__, __file__, sys.path[0], tui.VALUE, type(pickle.loads(pickle.dumps(Point()))))
        sys.stdout.buffer.write(b"\\xff raw \\x1b[2J\\n")
        subprocess.run(["echo", "from a child"])
        print(input("name? "), sys.stdin.read(), sys.stdout.isatty(), sys.stdout.encoding, flush=True)
        os.write(1, b"below python\\n")
        print(asyncio.get_event_loop().run_until_complete(asyncio.sleep(0, "looped")))
        atexit.register(print, "at exit")
        last = threading.Timer(0.05, print, ["a thread that outlives the script"])
        last.start()
        print("no newline", last.daemon, end="")
        sys.exit(3)
        """,
        "pkg/agent.py",
    )
    expected = unwatched(project, script, "--ui", "x", input=b"Ada\nrest")
    watched = project.piped(*how, script, "--ui", "x", input=b"Ada\nrest")
    assert b"at exit" in expected.stdout
    assert (watched.returncode, watched.stdout) == (3, expected.stdout)


def test_a_module_runs_with_its_own_arguments(project, how):
    project.script("print(__name__, sys.argv[1:], os.path.basename(sys.argv[0]))")
    assert project.piped(*how, "-m", "agent", "-m", "--force").stdout == b"__main__ ['-m', '--force'] agent.py\n"


def test_a_script_that_raises_shows_its_own_traceback(project, how):
    script = project.script("def think(): raise KeyError('lost')\nthink()")
    watched = project.piped(*how, script)
    assert watched.returncode == 1
    assert watched.stderr.count(unwatched(project, script).stderr) == 1


def test_an_exit_message_is_shown(project, how):
    watched = project.piped(*how, project.script("sys.exit('no key')"))
    assert watched.returncode == 1
    assert b"no key\n" in watched.stderr


def test_a_run_with_no_calls_says_what_is_supported(project, how):
    said = project.piped(*how, project.script("pass")).stderr.decode()
    assert "PraisonAI" in said
    assert "@tracked" in said


def test_prints_and_logs_land_on_their_own_call(project, how):
    script = project.script("""
        import asyncio, ctypes, logging, subprocess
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
        with tool_call("shell"):
            subprocess.run("echo out; echo err >&2", shell=True)
            ctypes.CDLL(None).puts(b"from C")
    """)
    project.piped(*how, "--record", "run.jsonl", script, check=True)
    outputs = {name: call["output"] for name, call in project.calls().items()}
    assert outputs == {
        **{name: [f"{name} joined", f"{name} logged", "unfinished"] for name in "ab"},
        "c": ["c"],
        "d": ["d"],
        "shell": [],
    }
    assert sorted(project.summary()["console"]) == ["err", "from C", "out"]


def test_json_is_all_that_reaches_standard_output(project, how):
    script = project.script("""
        import atexit
        atexit.register(print, "late")
        print("hello"); os.system("echo shell")
        with tool_call("scan", {"api_key": "sk-very-secret", "max_tokens": 5}): print("using sk-very-secret")
    """)
    out = project.piped(*how, "--ui", "json", script, check=True).stdout
    records = [json.loads(line) for line in out.splitlines()]
    assert (records[0]["version"], records[-1]["type"]) == (1, "run_end")
    assert b"sk-very-secret" not in out
    summary = json.loads(project.piped("summary", "-", "--json", input=out).stdout)
    assert sorted(summary["console"]) == ["hello", "late", "shell"]
    assert summary["calls"][0]["arguments"] == {"api_key": "***", "max_tokens": 5}


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing_works(project, how, method):
    script = project.script(f"""
        import multiprocessing
        @tracked
        def square(n):
            print("squaring", n, flush=True)
            return n * n
        if __name__ == "__main__":
            with tool_call("pool"), multiprocessing.get_context("{method}").Pool(1) as pool:
                print(pool.map(square, [2, 3]))
    """)
    watched = project.piped(*how, script)
    assert (watched.returncode, watched.stdout) == (0, b"squaring 2\nsquaring 3\n[4, 9]\n")


def test_signal_handlers_run_or_the_message_names_isolate(project, how):
    script = project.script("""
        import asyncio, signal, time
        def late(*_): raise TimeoutError("too slow")
        signal.signal(signal.SIGALRM, late)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.01)
            while True: time.sleep(0.01)
        except TimeoutError as error:
            print(error)
        async def main():
            heard = asyncio.Event()
            asyncio.get_running_loop().add_signal_handler(signal.SIGUSR1, heard.set)
            os.kill(os.getpid(), signal.SIGUSR1)
            print(await heard.wait())
        asyncio.run(main())
    """)
    watched = project.piped(*how, script)
    assert (watched.returncode, watched.stdout) == (0, b"too slow\nTrue\n")
    assert (b"--isolate" in watched.stderr) == ("--isolate" not in how)


@pytest.mark.parametrize("ui", ["plain", "json"])
def test_a_pipe_that_closes_harms_nothing(project, how, ui):
    script = project.script("""
        gate()
        for n in range(3000):
            with tool_call("step"): print("x" * 100)
        open("result", "w").write("whole")
    """)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    with subprocess.Popen([COMMAND, *how, "--ui", ui, script], cwd=project.folder, **pipes) as process:
        process.stdout.close()
        project.open_gate()
        assert b"Traceback" not in process.stderr.read()
    assert (process.returncode, (project.folder / "result").read_text()) == (0, "whole")


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_poor_encoding_gets_ascii_glyphs(project, how, encoding):
    script = project.script("with tool_call('scan') as call: call.result = '語'\nprint(sys.stdout.encoding)")
    watched = project.piped(*how, script, env={"PYTHONIOENCODING": encoding})
    assert watched.stdout.decode() == f"{encoding}\n"
    assert "+ scan - ??" in watched.stderr.decode("ascii")


def test_watch_inside_a_watched_script_just_runs(project, how):
    script = project.script("import toolwatch\nprint(toolwatch.watch(tracked(lambda: 5)))")
    watched = project.piped(*how, script)
    assert watched.stdout == b"5\n"
    assert watched.stderr.count(b"1 done") == 1


@pytest.mark.parametrize(
    "source",
    [
        """
        from concurrent.futures import ProcessPoolExecutor
        print(ProcessPoolExecutor(1).submit(abs, -3).result())
        """,
        """
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(1)
        pool.submit(int).result()
        pool.submit(tracked(print), "queued in the last line")
        """,
        "threading.Thread(target=lambda: print(threading.main_thread().join())).start()",
        """
        if not os.fork(): sys.exit(7)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
        """,
        """
        threading.Thread(target=forever).start()
        print("leaving", flush=True)
        os._exit(4)
        """,
    ],
    ids=["process pool", "thread pool", "main thread", "fork", "os._exit"],
)
def test_a_script_ends_as_under_python(project, how, source):
    script = project.script(source)
    expected, watched = unwatched(project, script), project.piped(*how, script)
    assert expected.stdout
    assert (watched.returncode, watched.stdout) == (expected.returncode, expected.stdout)


def test_a_child_that_outlives_the_command_can_still_write(project, how):
    script = project.script("import subprocess\nsubprocess.Popen('cat gate; echo late', shell=True)")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "stdin": subprocess.DEVNULL}
    with subprocess.Popen([COMMAND, *how, script], cwd=project.folder, **pipes) as process:
        assert process.wait() == 0
        project.open_gate()
        assert process.stdout.read() == b"late\n"


def test_a_timeout_by_signal_reaches_a_tool_that_floods(project, how):
    script = project.script("""
        import signal
        def late(*_): raise TimeoutError
        signal.signal(signal.SIGALRM, late)
        for n in range(20):
            with tool_call("flood"):
                try:
                    signal.setitimer(signal.ITIMER_REAL, 0.01)
                    while True: emit_tool_progress(f"{n:0500}")
                except TimeoutError:
                    pass
    """)
    assert b"20 done" in project.piped(*how, script, check=True).stderr


def test_a_secret_argument_is_not_in_the_error_that_ends_the_script(project, how):
    script = project.script("""
        @tracked
        def fetch(api_key): raise OSError(f"{api_key} was refused")
        fetch("sk-very" + "-secret")
    """)
    watched = project.piped(*how, "--record", "run.jsonl", script)
    assert b"*** was refused" in watched.stderr
    assert b"sk-very-secret" not in watched.stderr
    assert not project.recorded("sk-very-secret")


def test_a_secret_argument_that_the_script_logs_later_is_masked(project, how):
    script = project.script("""
        key = "sk-" + "abcdefghijk"
        with tool_call("login", {"api_key": key}): pass
        print("refused", key, file=sys.stderr)
    """)
    assert b"refused ***" in project.piped(*how, "--record", "run.jsonl", script).stderr
    assert not project.recorded("sk-abcdefghijk")


def test_a_long_traceback_is_shown_whole(project, how):
    script = project.script("raise ValueError('a line of the message\\n' * 1000)")
    assert project.piped(*how, script).stderr.count(b"\na line of the message") >= 999
