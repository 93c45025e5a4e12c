"""What a process reports reaches the viewer, whatever happens to either of them."""

import json
import os
import random
import signal
import subprocess
import sys

import pytest

from tests.support.terminal import COMMAND, environment

SECRET = "plum-Harbor-4821-violin"
RECORD = ("run", "--record", "run.jsonl")


def is_output(event):
    """Not the draft of an unfinished line, which ends in a carriage return."""
    return event.get("type") in ("tool_progress", "console_output") and (event.get("content") or "\r")[-1] != "\r"


def recorded_text(project):
    events = map(json.loads, (project.folder / "run.jsonl").read_text().splitlines())
    return "".join(event["content"].removesuffix("\n") + "\n" for event in events if is_output(event))


def numbered(text, word):
    return [int(line.split()[1]) for line in text.splitlines() if line.startswith(f"{word} ")]


@pytest.mark.parametrize(
    "death",
    ["ctypes.string_at(0)", "os.kill(os.getpid(), 9)", "os._exit(1)", "os.execv('/bin/sh', ['sh', '-c', 'exit 1'])"],
)
def test_a_flood_before_a_sudden_death_is_whole(project, death):
    script = project.script(f"""
        import ctypes
        with tool_call("work"):
            for n in range(6000): print("line", n); emit_tool_progress(f"step {{n}}")
            {death}
    """)
    assert project.piped(*RECORD, script).returncode
    text = recorded_text(project)
    assert numbered(text, "line") == numbered(text, "step") == list(range(6000))


def test_threads_forks_and_signal_handlers_report_at_once(project):
    script = project.script("""
        import itertools, signal
        def flood(word):
            for n in range(5000): emit_tool_progress(f"{word} {n} {'x' * 100}")
        with tool_call("work"):
            if not (child := os.fork()):
                flood("child"); os._exit(0)
            alarms = itertools.count()
            signal.signal(signal.SIGALRM, lambda *_: emit_tool_progress(f"alarm {next(alarms)}"))
            signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
            threads = [threading.Thread(target=flood, args=[f"thread{n}"]) for n in range(3)]
            for thread in threads: thread.start()
            flood("main")
            for thread in threads: thread.join()
            os.waitpid(child, 0)
            signal.setitimer(signal.ITIMER_REAL, 0)
            emit_tool_progress(f"alarm {next(alarms)}")
    """)
    project.piped(*RECORD, script, check=True)
    text = recorded_text(project)
    for word in ("main", "child", "thread0", "thread1", "thread2"):
        assert numbered(text, word) == list(range(5000))
    alarms = numbered(text, "alarm")
    assert sorted(alarms) == list(range(alarms[-1] + 1))


def test_a_stopped_viewer_does_not_hold_the_program_and_misses_nothing(project):
    script = project.script("""
        from toolwatch.probe.link.viewer import viewer
        with tool_call("work"):
            viewer.link.catch_up(wait=True)  # The viewer has started.
            gate()
            for n in range(20_000): print("line", n, file=sys.stderr)
        print("finished", flush=True)
    """)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([COMMAND, *RECORD, script], cwd=project.folder, env=environment(), **pipes) as viewer:
        with (project.folder / "gate").open("w"):
            viewer.send_signal(signal.SIGSTOP)
        try:
            assert viewer.stdout.readline() == b"finished\n"
        finally:
            viewer.send_signal(signal.SIGCONT)
    assert numbered(recorded_text(project), "line") == list(range(20_000))


def test_a_flood_goes_on_once_the_viewer_is_killed(project):
    script = project.script("""
        with tool_call("work"):
            gate()
            for n in range(800): emit_tool_progress("x" * 100_000)
        print("finished")
    """)
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    variables = environment(TMPDIR=str(project.folder))
    with subprocess.Popen([COMMAND, "run", script], cwd=project.folder, env=variables, **pipes) as viewer:
        with (project.folder / "gate").open("w"):
            viewer.kill()
        assert viewer.stdout.read() == b"finished\n"


@pytest.mark.parametrize(
    "first",
    [
        "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))",
        "os.closerange(3, 256)",
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))",
    ],
)
def test_a_first_call_is_seen_without_descriptors_or_disk_space(project, first):
    script = project.script(f"{first}\nwith tool_call('work'):\n    for n in range(5000): print('line', n)")
    project.piped(*RECORD, script, check=True)
    assert project.calls()["work"]["state"] == "done"
    assert numbered(recorded_text(project), "line") == list(range(5000))


def test_a_slow_exit_without_descriptors_does_not_abort(project):
    """A thread of the probe that woke while Python shuts down would make glibc abort the process."""
    script = project.script("""
        import resource, select

        class SlowToDrop:
            def __del__(self, wait=select.select): wait([], [], [], 0.3)

        kept = SlowToDrop()
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
        with tool_call("work"): select.select([], [], [], 0.02)
    """)
    assert project.piped("run", script).returncode == 0


def test_the_program_gets_the_descriptors_that_it_would_unwatched(project):
    script = project.script("with tool_call('work'): print([os.open('.', os.O_RDONLY) for _ in range(5)])")
    assert project.piped("run", script).stdout == project.run([sys.executable, script]).stdout


@pytest.mark.parametrize("show", ["print(key)", "raise ValueError(key)", "os.system('echo $SERVICE_API_KEY')"])
def test_a_secret_that_is_set_at_run_time_is_known_before_it_is_shown(project, show):
    script = project.script(f"""
        key = os.environ["SERVICE_API_KEY"] = {SECRET[::-1]!r}[::-1]
        {show}
    """)
    terminal = project.on_terminal(*RECORD, "--ui", "plain", script)
    terminal.exit_code()
    assert "***" in recorded_text(project)
    assert SECRET not in (project.folder / "run.jsonl").read_text() + terminal.raw.decode()


def test_a_secret_that_a_launcher_sets_is_known_before_it_is_shown(project):
    script = project.script("print(os.environ['SERVICE_API_KEY'])")
    (project.folder / "launch").write_text(f"SERVICE_API_KEY={SECRET} {sys.executable} {script}")
    assert project.on_terminal(*RECORD, "--ui", "plain", "sh", "launch").exit_code() == 0
    assert recorded_text(project) == "***\n"


@pytest.mark.parametrize("size", [1_000, 2_000_000])
def test_binary_output_is_delivered_and_not_kept(project, size):
    data = b"\0" + random.Random(1).randbytes(2_000_000)
    (project.folder / "data").write_bytes(data)
    script = project.script(f"""
        print("before", flush=True)
        with open("data", "rb") as file:
            while piece := file.read({size}): sys.stdout.buffer.write(piece)
        print("\\nafter")
    """)
    assert project.piped(*RECORD, script).stdout == b"before\n" + data + b"\nafter\n"
    text = recorded_text(project)
    assert text.startswith("before\n… binary output not shown\n")
    assert text.endswith("after\n")
    assert len(text) < 1_000


def test_a_python_in_the_background_still_prints_after_the_run(project):
    project.script("print('early', flush=True); open('ready', 'w').close(); gate(); print('late')", "child.py")
    os.mkfifo(project.folder / "ready")
    script = project.script("""
        import subprocess
        with tool_call("start"):
            subprocess.Popen([sys.executable, "child.py"], start_new_session=True)
            open("ready").read()
    """)
    terminal = project.on_terminal("-c", f"{COMMAND} run --ui plain {script}; echo over; read line", command="/bin/sh")
    terminal.shows("early", "over")
    project.open_gate()
    terminal.shows("late")
