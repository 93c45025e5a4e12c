"""A tool's subprocess runs as it does unwatched, whatever becomes of the viewer."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.terminal import COMMAND
from toolwatch.sources.process_tree import is_running

THIRTY_LINES = """
    import subprocess
    with tool_call("build"):
        sh = subprocess.run("seq 10; echo waiting >&2; cat gate; seq 11 30; cat gate; echo more >&2", shell=True)
    open("done", "w").write(f"exit {sh.returncode}")
"""


def has(project, name, text):
    path = project.folder / name
    return lambda: path.exists() and path.read_text() == text


def numbers(count):
    return "".join(f"{n + 1}\n" for n in range(count))


def test_the_output_is_whole_after_the_viewer_is_killed(project):
    command = f"{COMMAND} run --ui plain {project.script(THIRTY_LINES)} > out & echo $! > pid; exec sleep 600"
    terminal = project.on_terminal("-c", command, command="sh")
    terminal.shows("waiting")
    os.kill(int((project.folder / "pid").read_text()), signal.SIGKILL)
    project.open_gate()
    terminal.until(has(project, "out", numbers(30)))
    project.open_gate()
    terminal.until(has(project, "done", "exit 0"))
    terminal.shows("more")


def test_a_stopped_viewer_does_not_stop_the_program_and_misses_nothing(project):
    script = project.script("""
        import subprocess
        with tool_call("build"):
            subprocess.run("echo waiting >&2; cat gate; seq 100000; seq -f %0999g 500 >&2", shell=True)
        open("done", "w").write("yes")
    """)
    with (project.folder / "out").open("w") as out:
        terminal = project.on_terminal("run", "--ui", "plain", "--record", "run.jsonl", script, stdout=out)
    terminal.shows("waiting")
    terminal.stop_emulating()
    terminal.process.send_signal(signal.SIGSTOP)
    project.open_gate()
    terminal.until(has(project, "done", "yes"))
    assert (project.folder / "out").read_text() == numbers(100_000)
    terminal.process.send_signal(signal.SIGCONT)
    assert terminal.exit_code() == 0
    assert project.recorded("100000\\n") and project.recorded(f"{500:0999}")


def test_a_full_pipe_holds_up_only_its_writer(project):
    script = project.script("""
        import subprocess
        with tool_call("dump"):
            child = subprocess.Popen(["seq", "100000"])
            gate()
            subprocess.run("echo beside it >&2", shell=True, stdout=subprocess.DEVNULL)
            child.wait()
    """)
    terminal = project.on_terminal("run", "--record", "run.jsonl", script, stdout=subprocess.PIPE)
    terminal.stop_emulating()
    terminal.until(lambda: project.recorded("\\n10000\\n"))
    project.open_gate()
    terminal.until(lambda: project.recorded("beside it\\n"))
    with terminal.process.stdout as pipe:
        assert pipe.read().decode() == numbers(100_000)
    assert terminal.exit_code() == 0


def test_binary_output_is_forwarded_whole_and_only_counted(project):
    script = project.script("""
        import subprocess
        with tool_call("dump"): subprocess.run(["head", "-c", "10000000", "/dev/zero"])
    """)
    assert project.piped("run", "--record", "run.jsonl", script).stdout == bytes(10_000_000)
    assert (project.folder / "run.jsonl").stat().st_size < 20_000


PROGRAMS = {
    "putenv": """
os.environ["GONE"] = "here"; os.putenv("NEW", "a=b"); os.unsetenv("GONE")
subprocess.run("echo $NEW-$GONE", shell=True)""",
    "setenv in C": """
import ctypes; ctypes.CDLL(None).setenv(b"NEW", b"from C", 1)
subprocess.run("echo $NEW", shell=True)""",
    "putenv of PATH": """
os.putenv("PATH", "/nowhere")
subprocess.run(["printenv", "PATH"])""",
    "a variable that preexec_fn sets": """
subprocess.run("echo $NEW", shell=True, preexec_fn=lambda: os.environ.update(NEW="late"))""",
    "a lock on the log": """
import fcntl
log = open("log", "w"); fcntl.lockf(log, fcntl.LOCK_EX)
subprocess.run(["echo", "built"], stdout=log)
other = "import fcntl; fcntl.lockf(open('log', 'a'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
print("still locked:", subprocess.run([sys.executable, "-c", other], stderr=subprocess.DEVNULL).returncode)""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_it_inherits_and_leaves_what_it_would_unwatched(project, name):
    script = project.script("import subprocess\nwith tool_call('work'):" + PROGRAMS[name].replace("\n", "\n    "))
    bare, watched = project.run([sys.executable, script], check=True), project.piped("run", script)
    assert (watched.returncode, watched.stdout) == (0, bare.stdout)


def test_what_a_library_asks_the_system_is_not_the_tools_output(project):
    script = project.script("import platform\nwith tool_call('ask'): platform.platform(); platform.processor()")
    project.piped("run", "--record", "run.jsonl", script, check=True)
    assert project.calls()["ask"]["output"] == []
    assert not project.recorded("uname")


def test_the_sessions_leader_lives_as_long_as_a_process_in_the_background(project):
    script = project.script("""
        import subprocess
        subprocess.Popen("cat gate; echo late", shell=True)
        open("leader", "w").write(str(os.getsid(0)))
    """)
    command = f"{COMMAND} run --exit-when-done {script}; echo viewer left; exec sleep 600"
    terminal = project.on_terminal("-c", command, command="sh")
    terminal.shows("viewer left")
    leader = int((project.folder / "leader").read_text())
    assert is_running(leader)
    project.open_gate()
    terminal.shows("late")
    terminal.until(lambda: not is_running(leader))
