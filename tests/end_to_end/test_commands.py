"""`toolwatch run COMMAND`: what it starts, which processes it sees, and what it says of those that it cannot."""

import json
import shutil
import socket
import subprocess
import sys
import urllib.request
import venv
from pathlib import Path

import pytest

from tests.support.terminal import COMMAND, environment

BIN = Path(sys.executable).parent


def test_a_module_runs_with_its_own_arguments(project):
    project.script("print(__name__, sys.argv[1:], os.path.basename(sys.argv[0]))")
    assert project.piped("run", "-m", "agent", "-m", "--force").stdout == b"__main__ ['-m', '--force'] agent.py\n"


@pytest.mark.parametrize(("name", "mode"), [("agent", 0o644), ("agent.py", 0o755), ("app/__main__.py", 0o755)])
def test_a_script_with_no_suffix_and_a_folder_run_under_python(project, name, mode):
    (project.folder / "app").mkdir()
    (project.folder / project.script("print(sys.executable)", name)).chmod(mode)
    assert project.piped("run", name.partition("/")[0]).stdout.decode() == f"{sys.executable}\n"


def test_an_executable_that_names_no_interpreter_is_refused(project):
    (project.folder / project.script("print('ran')", "agent")).chmod(0o755)
    refused = project.piped("run", "./agent")
    assert (refused.returncode, refused.stdout, refused.stderr.count(b"\n")) == (2, b"", 1)
    assert refused.stderr.startswith(b"toolwatch: cannot run ./agent: it has no #! line")
    terminal = project.on_terminal("run", "./agent")
    terminal.shows("it has no #! line")
    assert terminal.exit_code() == 2


def test_a_command_that_is_not_there_is_refused(project):
    refused = project.piped("run", "no-such-program")
    assert (refused.returncode, refused.stderr) == (
        2,
        b"toolwatch: cannot open no-such-program: no such file or command\n",
    )


def test_a_script_that_raises_shows_its_own_traceback_once(project):
    script = project.script("def think(): raise KeyError('lost')\nthink()")
    watched = project.piped("run", "--record", "run.jsonl", script)
    assert watched.returncode == 1
    assert watched.stderr.count(project.run([sys.executable, script]).stderr) == 1
    assert project.summary()["error"] == "KeyError: 'lost'"


def test_a_missing_module_under_toolwatchs_own_python_gets_a_hint(project):
    script = project.script("import a_library_of_the_project")
    assert b"toolwatch run python SCRIPT" in project.piped("run", script).stderr
    assert b"own Python" not in project.piped("run", sys.executable, script).stderr


def test_a_run_with_no_calls_says_what_is_supported(project):
    assert b"@tracked" in project.piped("run", project.script("pass")).stderr


def test_an_environment_with_no_toolwatch_is_seen_through_a_shell(project):
    venv.create(project.folder / "env")
    script = project.script("import toolwatch\nprint(toolwatch.watch(tracked(lambda: 5)))")
    watched = project.piped("run", "--", "sh", "-c", f"env/bin/python {script}")
    assert watched.stdout == b"5\n"
    assert watched.stderr.count(b"1 done") == 1


@pytest.mark.parametrize(
    ("command", "reason"),
    [([sys.executable, "-uI", "-c", "print('fine')"], "-I"), (["echo", "fine"], "No Python process of echo fine")],
)
def test_where_no_probe_attaches_it_says_why(project, command, reason):
    watched = project.piped("run", *command)
    assert (watched.returncode, watched.stdout) == (0, b"fine\n")
    assert reason in watched.stderr.decode()
    assert b"@tracked" not in watched.stderr


def test_an_old_python_runs_unharmed(project):
    candidates = [
        *map(shutil.which, ("python3.10", "python3.9")),
        *Path(sys.base_prefix).parent.glob("3.10*/bin/python"),
    ]
    old = next((it for it in candidates if it and not subprocess.run([it, "-V"], capture_output=True).returncode), None)
    if old is None:
        pytest.skip("no Python older than 3.11 is installed")
    watched = project.piped("run", old, "-c", "print('fine')")
    assert (watched.returncode, watched.stdout) == (0, b"fine\n")
    assert b"needs CPython 3.11 or later" in watched.stderr


def test_a_child_that_makes_no_call_has_no_thread_and_few_imports(project):
    child = "import sys; print('hello'); print(len(sys._current_frames()), *sys.modules)"
    bare = set(project.run([sys.executable, "-c", child]).stdout.split())
    added = set(project.piped("run", sys.executable, "-c", child).stdout.split()) - bare
    assert {name for name in added if not name.startswith((b"toolwatch", b"_"))} <= {b"atexit", b"itertools"}


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_pools_calls_nest_under_the_tool_that_made_it(project, method):
    script = project.script(f"""
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        @tracked
        def square(n):
            print("squaring", n, flush=True)
            return n * n
        if __name__ == "__main__":
            context = multiprocessing.get_context("{method}")
            with tool_call("pool"), context.Pool(2) as pool: print(pool.map(square, [2, 3]), flush=True)
            with tool_call("executor"), ProcessPoolExecutor(1, context) as pool: print(pool.submit(square, 4).result())
    """)
    watched = project.piped("run", "--record", "run.jsonl", script, check=True)
    assert watched.stdout.endswith(b"[4, 9]\nsquaring 4\n16\n")
    calls = project.summary()["calls"]
    names = {call["id"]: call["name"] for call in calls}
    squares = sorted((call["result"], names[call["parent"]], call["output"]) for call in calls if call["parent"])
    assert squares == [(4, "pool", ["squaring 2"]), (9, "pool", ["squaring 3"]), (16, "executor", ["squaring 4"])]


def test_a_killed_worker_interrupts_only_its_own_calls(project):
    project.script("with tool_call('doomed'): os.kill(os.getpid(), 9)", "worker.py")
    script = project.script("""
        import subprocess
        with tool_call("boss"):
            subprocess.run([sys.executable, "worker.py"])
            gate()
    """)
    terminal = project.on_terminal("run", "--record", "run.jsonl", "--exit-when-done", script)
    terminal.shows("1 running", "1 interrupted")
    project.open_gate()
    assert terminal.exit_code() == 0
    boss, doomed = project.summary()["calls"]
    assert (boss["state"], doomed["state"], doomed["parent"]) == ("done", "interrupted", boss["id"])


def test_parallel_pytest_workers(project):
    source = """
        import pytest
        @pytest.mark.parametrize("n", range(4))
        def test_it(n):
            with tool_call("scan"): print("shelf", n)
    """
    arguments = "-n2", "-p", "no:cacheprovider", project.script(source, "test_it.py")
    project.piped("run", "--record", "run.jsonl", BIN / "pytest", *arguments, check=True)
    seen = sorted((call["group"], call["state"], call["output"]) for call in project.summary()["calls"])
    assert seen == [(f"test_it.py::test_it[{n}]", "done", [f"shelf {n}"]) for n in range(4)]


def test_uvicorn_with_reload_shows_calls_and_shuts_down_cleanly(project):
    source = """
        from starlette.applications import Starlette
        from starlette.responses import Response
        from starlette.routing import Route
        @tracked
        def lookup(): return "found"
        app = Starlette(routes=[Route("/", lambda request: Response(lookup()))])
    """
    project.script(source, "app.py")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    terminal = project.on_terminal(
        "run", "--record", "run.jsonl", BIN / "uvicorn", "app:app", "--reload", "--port", port
    )
    terminal.until(lambda: project.recorded("startup complete"))
    assert urllib.request.urlopen(f"http://127.0.0.1:{port}/").read() == b"found"
    terminal.shows("lookup", "1 done")
    terminal.press("\x03")
    assert terminal.exit_code() == 130
    assert "Application shutdown complete" in terminal.scrollback
    assert "Traceback" not in terminal.scrollback


def test_calls_go_on_being_seen_after_the_program_closes_our_socket(project):
    script = project.script("with tool_call('outer'):\n    os.closerange(3, 256)\n    tracked(int)()")
    project.piped("run", "--record", "run.jsonl", script, check=True)
    assert project.summary()["counts"] == {"done": 2, "error": 0, "interrupted": 0}


def test_json_is_all_that_reaches_standard_output(project):
    script = project.script("""
        import atexit
        atexit.register(print, "late")
        print("hello"); os.system("echo shell")
        with tool_call("scan", {"api_key": "sk-very-secret", "max_tokens": 5}): print("using sk-very-secret")
    """)
    out = project.piped("run", "--ui", "json", script, check=True).stdout
    records = [json.loads(line) for line in out.splitlines()]
    assert (records[0]["version"], records[-1]["type"]) == (1, "run_end")
    assert b"sk-very-secret" not in out
    summary = json.loads(project.piped("summary", "-", "--json", input=out).stdout)
    assert sorted(summary["console"]) == ["hello", "late", "shell"]
    assert summary["calls"][0]["arguments"] == {"api_key": "***", "max_tokens": 5}


def test_a_json_reader_that_leaves_harms_nothing(project):
    script = project.script("""
        gate()
        for n in range(1000):
            with tool_call("step"): print("x" * 100)
        open("result", "w").write("whole")
    """)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    with subprocess.Popen([COMMAND, "run", "--ui", "json", script], cwd=project.folder, **pipes) as process:
        process.stdout.close()
        project.open_gate()
        assert b"Traceback" not in process.stderr.read()
    assert (process.returncode, (project.folder / "result").read_text()) == (0, "whole")


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_poor_encoding_gets_ascii_glyphs(project, encoding):
    script = project.script("with tool_call('scan') as call: call.result = '語'\nprint(sys.stdout.encoding)")
    watched = project.piped("run", script, env={"PYTHONIOENCODING": encoding})
    assert watched.stdout.decode() == f"{encoding}\n"
    assert "+ scan - ??" in watched.stderr.decode("ascii")


def test_a_child_that_outlives_the_command_does_not_hold_it_and_can_still_write(project):
    script = project.script("""
        import subprocess
        with tool_call("serve"): subprocess.Popen('cat gate; echo late', shell=True)
    """)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "stdin": subprocess.DEVNULL}
    with subprocess.Popen([COMMAND, "run", script], cwd=project.folder, env=environment(), **pipes) as process:
        assert process.wait() == 0
        project.open_gate()
        assert process.stdout.read() == b"late\n"


def test_a_child_in_the_background_outlives_the_app(project):
    script = project.script("import subprocess\nsubprocess.Popen('cat gate; echo late; touch alive', shell=True)")
    terminal = project.on_terminal("-c", f"{COMMAND} run --exit-when-done {script}; echo left; cat", command="sh")
    terminal.shows("left")
    project.open_gate()
    terminal.shows("late")
    terminal.until((project.folder / "alive").exists)


def test_the_program_runs_on_when_the_viewer_is_killed(project):
    script = project.script("with tool_call('work'):\n    gate()\n    print('still here')\ntracked(print)('and done')")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    env = environment(TMPDIR=str(project.folder))
    with subprocess.Popen([COMMAND, "run", script], cwd=project.folder, env=env, **pipes) as process:
        assert b"work" in process.stderr.readline()
        process.kill()
        process.wait()
        project.open_gate()
        assert (process.stdout.read(), process.stderr.read()) == (b"still here\nand done\n", b"")
