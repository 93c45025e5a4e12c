"""Every way out: the prompt comes back, the terminal is restored and the recording is whole."""

import signal
import sys

import psutil
import pytest

CTRL_C = "\x03"
BLOCKED_IN_A_POOL = """
    from concurrent.futures import ThreadPoolExecutor
    @tracked
    def hang(): forever()
    with ThreadPoolExecutor() as pool: pool.submit(hang).result()
"""


def test_q_asks_once_while_calls_run(project):
    terminal = project.on_terminal("run", "--record", "run.jsonl", project.script(BLOCKED_IN_A_POOL))
    terminal.shows("1 running")
    terminal.press("q")
    terminal.shows("Quitting stops", "1 running call")
    terminal.press("n")
    terminal.until(lambda: "Quitting stops" not in terminal.text)
    terminal.press("qy")
    assert terminal.exit_code() == 130
    assert terminal.is_restored
    assert "✗ hang — interrupted" in terminal.scrollback
    assert project.summary()["counts"] == {"done": 0, "error": 0, "interrupted": 1}


@pytest.mark.parametrize("ui", ["full", "inline", "plain", "json"])
def test_ctrl_c_runs_finally_blocks_and_ends_the_children(project, ui):
    script = project.script("""
        import subprocess, time
        child = subprocess.Popen(["sh", "-c", "trap '' INT TERM; sleep 600"], start_new_session=True)
        open("child", "w").write(str(child.pid))
        try:
            with tool_call("spin"):
                while True: time.sleep(0.01)
        finally:
            open("cleaned", "w")
    """)
    terminal = project.on_terminal("run", "--ui", ui, "--record", "run.jsonl", script)
    terminal.shows("spin")
    child = psutil.Process(int((project.folder / "child").read_text()))
    terminal.press(CTRL_C)
    assert terminal.exit_code() == 130
    assert terminal.is_restored
    assert (project.folder / "cleaned").exists()
    assert project.calls()["spin"]["state"] == "interrupted"
    terminal.until(lambda: is_gone(child))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_restores_the_terminal_and_closes_the_recording(project, number):
    script = project.script("try:\n    tracked(forever)()\nfinally:\n    open('cleaned', 'w')")
    terminal = project.on_terminal("run", "--record", "run.jsonl", script)
    terminal.shows("1 running")
    terminal.process.send_signal(number)
    assert terminal.exit_code() == 128 + number
    assert terminal.is_restored
    assert project.summary()["exit_code"] == 128 + number
    assert (project.folder / "cleaned").exists()


def test_sigterm_reaches_a_programs_own_handler(project):
    script = project.script("""
        import signal
        signal.signal(signal.SIGTERM, lambda *_: sys.exit("draining"))
        tracked(forever)()
    """)
    terminal = project.on_terminal("run", script)
    terminal.shows("1 running")
    terminal.process.terminate()
    assert terminal.exit_code() == 143
    assert "draining" in terminal.scrollback


def test_killing_the_app_hangs_up_on_the_command_as_closing_its_terminal_would(project):
    terminal = project.on_terminal("run", project.script("tracked(forever)()"), env={"TMPDIR": str(project.folder)})
    terminal.shows("1 running")
    started = psutil.Process(terminal.process.pid).children(recursive=True)
    terminal.process.kill()
    terminal.until(lambda: all(map(is_gone, started)))
    assert len(started) == 2


def test_quitting_works_while_a_regex_holds_the_gil(project):
    script = project.script("import re\nwith tool_call('match'): re.match('(a+)+$', 'a' * 60 + '!')")
    terminal = project.on_terminal("run", script)
    terminal.shows("1 running")
    terminal.press(CTRL_C)
    assert terminal.exit_code() == 130
    assert terminal.is_restored


def test_the_terminal_is_restored_after_the_viewer_was_stopped_and_continued(project):
    terminal = project.on_terminal("run", project.script("tracked(forever)()"))
    terminal.shows("1 running")
    terminal.process.send_signal(signal.SIGSTOP)
    terminal.until(lambda: psutil.Process(terminal.process.pid).status() == psutil.STATUS_STOPPED)
    terminal.process.send_signal(signal.SIGCONT)
    terminal.until(lambda: terminal.raw.count(b"\x1b[?1049h") == 2)
    terminal.press(CTRL_C)
    assert terminal.exit_code() == 130
    assert terminal.is_restored


def test_with_no_view_ctrl_c_is_the_programs(project):
    script = project.script("""
        try:
            with tool_call("wait"): print("ready", os.ttyname(1) == os.ttyname(0)); forever()
        except KeyboardInterrupt:
            print("got", input("again? "))
    """)
    terminal = project.on_terminal("run", "--ui", "none", script)
    terminal.shows("ready True")
    terminal.press(CTRL_C)
    terminal.shows("again?")
    terminal.press("yes\r")
    assert terminal.exit_code() == 0
    assert "got yes" in terminal.text


def test_an_async_generator_that_ctrl_c_stops_is_interrupted(project):
    script = project.script("""
        import asyncio
        @tracked
        async def pages():
            yield 1
        async def main():
            async for page in pages(): await asyncio.Event().wait()
        asyncio.run(main())
    """)
    terminal = project.on_terminal("run", "--record", "run.jsonl", script)
    terminal.shows("1 running")
    terminal.press(CTRL_C)
    assert terminal.exit_code() == 130
    assert project.calls()["pages"]["state"] == "interrupted"


def test_a_call_that_fails_because_the_user_quit_is_interrupted_and_keeps_its_error(project):
    script = project.script("""
        import contextlib, subprocess
        from concurrent.futures import ThreadPoolExecutor
        @tracked
        def raises(): subprocess.run(["sh", "-c", "echo building; exec sleep 600"], check=True)
        @tracked
        def returns(): return {"exit_code": subprocess.run(["sh", "-c", "echo testing; exec sleep 600"]).returncode}
        with contextlib.suppress(OSError), tool_call("earlier"): raise OSError("disk on fire")
        with ThreadPoolExecutor() as pool:
            jobs = pool.submit(raises), pool.submit(returns)
            try:
                jobs[0].result()
            finally:
                with tool_call("clean_up"): pass
    """)
    terminal = project.on_terminal("run", "--record", "run.jsonl", script)
    terminal.shows("building", "testing")
    terminal.press(CTRL_C)
    assert terminal.exit_code() == 130
    calls = project.calls()
    states = {name: call["state"] for name, call in calls.items()}
    assert states == {"earlier": "error", "raises": "interrupted", "returns": "interrupted", "clean_up": "done"}
    assert "CalledProcessError" in calls["raises"]["error"]
    assert calls["returns"]["result"] == {"exit_code": -signal.SIGINT}


def test_ctrl_c_reaches_every_child_before_their_supervisor_can_act_on_it(project):
    script = project.script("""
        import signal, subprocess
        workers = [subprocess.Popen(["sleep", "600"]) for _ in range(60)]
        signal.signal(signal.SIGINT, lambda *_: [worker.kill() for worker in workers])
        print("supervising")
        print("ended by", {-worker.wait() for worker in workers})
    """)
    terminal = project.on_terminal("run", script)
    terminal.shows("supervising")
    terminal.press(CTRL_C)
    assert terminal.exit_code() == 130
    assert f"ended by {{{signal.SIGINT:d}}}" in terminal.scrollback


def test_one_failure_among_many_successes_is_in_the_scrollback(project):
    script = project.script("""
        import contextlib
        with contextlib.suppress(OSError), tool_call("build"):
            for n in range(3000): print("x" * 1000)
            print("the real error")
            raise OSError("disk on fire")
        for n in range(50):
            with tool_call("step", {"n": n}): pass
        print("the script's own line")
        raise RuntimeError("gave up")
    """)
    terminal = project.on_terminal("run", "--exit-when-done", script)
    assert terminal.exit_code() == 1
    assert terminal.is_restored
    for text in ("disk on fire", "the real error", "50 done", "the script's own line", "RuntimeError: gave up"):
        assert text in terminal.scrollback


def test_watch_raises_keyboard_interrupt_and_its_caller_lives(project):
    script = project.script("""
        import toolwatch
        try:
            toolwatch.watch(tracked(forever))
        except KeyboardInterrupt:
            print("the caller goes on")
    """)
    terminal = project.on_terminal(script, command=sys.executable)
    terminal.shows("1 running")
    terminal.press(CTRL_C)
    assert terminal.exit_code() == 0
    assert terminal.is_restored
    assert "the caller goes on" in terminal.scrollback


@pytest.mark.parametrize("ui", ["full", "inline", "plain", "json"])
def test_the_agent_and_its_recording_finish_while_the_terminal_is_not_reading(project, ui):
    script = project.script("""
        with tool_call("flood"):
            gate()
            for n in range(20_000): print(n)
    """)
    terminal = project.on_terminal("run", "--ui", ui, "--exit-when-done", "--record", "run.jsonl", script)
    terminal.shows("flood")
    terminal.stop_reading()
    project.open_gate()
    terminal.until(lambda: project.recorded('"run_end"'))
    assert project.calls()["flood"]["output"] == [str(n) for n in range(20_000)]
    terminal.stop_emulating()
    terminal.read_again()
    assert terminal.exit_code() == 0


def test_a_signal_ends_the_command_even_if_the_terminal_is_not_reading(project):
    terminal = project.on_terminal("run", "--record", "run.jsonl", project.script(BLOCKED_IN_A_POOL))
    terminal.shows("1 running")
    terminal.stop_reading()
    terminal.process.terminate()
    assert terminal.exit_code() == 143
    assert project.recorded('"run_end"')


def test_the_agent_runs_on_and_can_still_ask_after_the_viewer_crashes(project):
    script = project.script("""
        with tool_call("work") as call:
            gate()
            call.result = input("Still there? ")
        sys.exit(5)
    """)
    broken = (
        "import sys, toolwatch.cli, toolwatch.views.app.launch as launch\n"
        "launch.FullApp.draw = lambda app: app.source.run.total and 1 / 0\n"
        "sys.exit(toolwatch.cli.main())"
    )
    terminal = project.on_terminal("-c", broken, "run", "--record", "run.jsonl", script, command=sys.executable)
    terminal.shows("the viewer crashed (ZeroDivisionError")
    project.open_gate()
    terminal.shows("Still there?")
    terminal.press("yes\r")
    assert terminal.exit_code() == 5
    assert terminal.is_restored
    assert project.calls()["work"]["result"] == "yes"


@pytest.mark.parametrize(
    ("death", "name", "code"), [("ctypes.string_at(0)", "SIGSEGV", 139), ("os.kill(os.getpid(), 9)", "SIGKILL", 137)]
)
def test_a_child_that_dies_leaves_its_calls_interrupted_and_says_why(project, death, name, code):
    script = project.script(f"import ctypes\nwith tool_call('native'):\n    print('last words')\n    {death}")
    watched = project.piped("run", "--record", "run.jsonl", script)
    assert watched.returncode == code
    assert f"killed by {name}" in watched.stderr.decode()
    call = project.calls()["native"]
    assert (call["state"], call["output"]) == ("interrupted", ["last words"])


def test_os_exit_in_the_script_restores_the_terminal(project):
    terminal = project.on_terminal("run", "--exit-when-done", project.script("with tool_call('work'): os._exit(4)"))
    assert terminal.exit_code() == 4
    assert terminal.is_restored
    assert "✗ work — interrupted" in terminal.scrollback
