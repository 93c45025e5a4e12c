"""The keys of the gate, on a real terminal."""

import sys

CHILD = """
import openai
for _ in range(3):
    openai.OpenAI().chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}])
"""


def test_a_pause_by_key_holds_a_process_that_starts_later(project, server):
    project.script(CHILD, "child.py")
    script = project.script("""
        import subprocess
        with tool_call("waiting"):
            gate()
        subprocess.run([sys.executable, "child.py"], check=True)
    """)
    terminal = project.on_terminal("run", "--exit-when-done", sys.executable, script)
    terminal.shows("waiting")
    terminal.press("p")
    terminal.shows("paused")
    project.open_gate()
    terminal.shows("before #1")
    assert server.requests == []
    terminal.press(".")
    terminal.shows("before #2")
    assert len(server.requests) == 1
    terminal.press("p")
    assert (terminal.exit_code(), len(server.requests)) == (0, 3)


def test_a_limit_is_raised_once_and_then_stops_the_run(project, server):
    options = "--exit-when-done", "--max-requests", 1
    terminal = project.on_terminal("run", *options, sys.executable, project.script(CHILD))
    terminal.shows("--max-requests 1 is reached", "q stop")
    terminal.press("+")
    terminal.shows("--max-requests 2 is reached", "q stop")
    terminal.press("q")
    assert (terminal.exit_code(), len(server.requests)) == (3, 2)
    assert "--max-requests 2 is reached" in terminal.scrollback
