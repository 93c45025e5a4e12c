"""A hand-written loop whose tool is no function: its subprocesses belong to the calls that the model asked for."""

import json
import sys
from textwrap import dedent

import pytest

from toolwatch import Run, StreamEvent, StreamEventType, fold

LOOP = """
import json, subprocess, httpx
def ask(messages):
    body = {"model": "m", "messages": messages, "tools": [{"type": "function", "function": {"name": "shell"}}]}
    return httpx.post(os.environ["OPENAI_BASE_URL"] + "/chat/completions", json=body).json()["choices"][0]["message"]
def execute(command):
    done = subprocess.run(command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return json.dumps({"returncode": done.returncode, "output": done.stdout})
def execute_all(commands):
    return [execute(command) for command in commands]
def main():
    messages = [{"role": "user", "content": "Go."}]
    while calls := (reply := ask(messages)).get("tool_calls"):
        results = execute_all([json.loads(call["function"]["arguments"])["command"] for call in calls])
        messages.append(reply)
        messages += [{"role": "tool", "tool_call_id": c["id"], "content": r} for c, r in zip(calls, results)]
"""


@pytest.fixture
def loop(project, server):
    def script(commands, changes=""):
        server.script = [[("shell", {"command": command}) for command in commands], "Done."]
        return project.script(LOOP + dedent(changes) + "\nmain()\n")

    return script


def recorded(project, script):
    """The finished process, and the run that its recording gives."""
    done = project.piped("run", "--ui", "plain", "--record", "run.jsonl", script, check=True)
    records = [json.loads(line) for line in (project.folder / "run.jsonl").read_text().splitlines()]
    events = [StreamEvent(**it | {"type": StreamEventType(it["type"])}) for it in records if "type" in it]
    return done, fold(Run(), events)


def rows(run):
    return [call for call in run.calls.values() if not call.request]


def outputs(run):
    return [list(call.output.plain_lines()) for call in rows(run)]


def test_the_output_is_live_s_shows_the_stack_and_x_ends_the_command(project, server, loop):
    terminal = project.on_terminal("run", loop(["echo $((6 * 7)) rows; cat gate"]), size=(100, 40))
    terminal.shows("42 rows", "inferred")
    terminal.press("s")
    terminal.shows("innermost first", "in execute")
    terminal.press("x")
    terminal.shows("End this subprocess?")
    terminal.press("y")
    terminal.shows("Done.", "ended with x")
    assert json.loads(server.tool_results()[0])["returncode"] != 0


def test_without_a_subprocess_s_shows_the_stack_and_x_says_why_it_cannot_act(project, loop):
    terminal = project.on_terminal("run", loop(["true"], "def execute(command): forever()"), size=(100, 40))
    terminal.shows("inferred")
    terminal.press("x")
    terminal.shows("Nothing to end: this call has no running subprocess.")
    terminal.press("s")
    terminal.shows("innermost first", "in forever")


@pytest.mark.parametrize(
    "changes",
    [
        "def execute_all(commands): return [execute(command) for command in reversed(commands)][::-1]",
        """
        from concurrent.futures import ThreadPoolExecutor
        def execute_all(commands): return list(ThreadPoolExecutor().map(execute, commands))
        """,
        """
        import asyncio
        async def one(command):
            process = await asyncio.create_subprocess_exec("env", "A=1", "sh", "-c", command, stdout=subprocess.PIPE)
            return (await process.communicate())[0].decode()
        async def together(commands): return await asyncio.gather(*map(one, commands))
        def execute_all(commands): return asyncio.run(together(commands))
        """,
    ],
    ids=["reversed", "threads", "tasks"],
)
def test_each_subprocess_goes_to_the_call_with_its_command(project, loop, changes):
    commands = ["echo a", "echo a b", 'printf "it\'s"', "echo a", "echo c # " + "long " * 900]
    _, run = recorded(project, loop(commands, changes))
    assert outputs(run) == [["a"], ["a b"], ["it's"], ["a"], ["c"]]
    assert {(call.state, call.matched_by) for call in rows(run)} == {("done", "command")}


@pytest.mark.parametrize(("commands", "is_told"), [(["first"], True), (["first", "second"], False)])
def test_a_row_says_when_the_command_does_not_tell_its_call(project, loop, commands, is_told):
    done, run = recorded(project, loop(commands, "def execute(command): return subprocess.getoutput('echo ran')"))
    assert outputs(run) == [["ran"]] * len(commands)
    assert (b"may be another call's subprocess" not in done.stderr) == is_told


def test_another_threads_unrelated_subprocess_is_left_alone(project, loop):
    changes = """
        def execute(command):
            thread = threading.Thread(target=subprocess.getoutput, args=["echo unrelated"])
            thread.start(), thread.join()
            return "ok"
    """
    _, run = recorded(project, loop(["ls"], changes))
    assert outputs(run) == [[]]


UNANSWERED = """
    def execute(command):
        print("before", flush=True)
        subprocess.run("echo out; echo err >&2; exit 3", shell=True)
        print("after")
        sys.exit()
"""


def test_output_is_kept_where_there_turns_out_to_be_no_call(project, loop):
    script = loop(["only structured output"], UNANSWERED)
    done, run = recorded(project, script)
    assert rows(run) == []
    assert sorted(run.console.plain_lines()) == ["after", "before", "err", "out"]
    assert done.stdout == project.run([sys.executable, script]).stdout == b"before\nout\nafter\n"
    assert done.stderr.splitlines().count(b"err") == 1


def test_on_a_terminal_the_plain_view_prints_it_once(project, loop):
    terminal = project.on_terminal("run", "--ui", "plain", loop(["only structured output"], UNANSWERED))
    assert terminal.exit_code() == 0
    ends = [line.split()[-1] for line in terminal.text.splitlines() if len(line.split()) == 1 or "│" in line]
    assert [word for word in ends if word in ("before", "out", "err", "after")] == ["before", "out", "err", "after"]


def test_a_call_whose_command_ran_keeps_its_row_without_an_answer(project, loop):
    _, run = recorded(project, loop(["echo out; echo err >&2; exit 3", "never run"], UNANSWERED))
    assert [(call.state, call.exit_code) for call in rows(run)] == [("error", 3)]
    assert sorted(outputs(run)[0]) == ["err", "out"]


def test_a_python_subprocess_prints_to_the_call_and_nests_its_own_calls(project, loop):
    child = project.script("print('hello')\nwith tool_call('inner'): pass", "child.py")
    _, run = recorded(project, loop([f"{sys.executable} {child}"]))
    shell, inner = rows(run)
    assert outputs(run) == [["hello"], []]
    assert inner.parent == shell.id


def test_a_subprocess_that_outlives_its_call_still_reaches_a_redirected_output(project, loop):
    changes = """
        started = []
        def execute(command): return started.append(subprocess.Popen(command, shell=True, stdin=subprocess.PIPE))
        import atexit
        atexit.register(lambda: started[0].communicate(b"late\\n"))
    """
    done, run = recorded(project, loop(["cat"], changes))
    assert done.stdout == b"late\n"
    assert (outputs(run), list(run.console.plain_lines())) == ([[]], ["late"])


def test_a_token_that_an_sdk_fetches_for_its_next_request_is_not_the_calls(project, loop):
    changes = """
        def execute(command):
            sdk = {"__name__": "google.auth._cloud_sdk", "subprocess": subprocess}
            exec("subprocess.check_output(['echo', 'a token'])", sdk)
            return "ok"
    """
    assert outputs(recorded(project, loop(["ls"], changes))[1]) == [[]]


def test_it_is_live_under_watch_too(project, loop):
    changes = "import toolwatch\nagent = main\ndef main(): toolwatch.watch(agent)"
    terminal = project.on_terminal(loop(["echo $((6 * 7)) rows; cat gate"], changes), command=sys.executable)
    terminal.shows("42 rows", "inferred")
    terminal.press("s")
    terminal.shows("innermost first", "in execute")
