"""The viewer owns the terminal: the installed command in a real pty."""

import re
import subprocess
import sys

import pytest

from tests.support.terminal import COMMAND

UIS = ["full", "inline", "plain"]


def test_the_demo_stays_until_q_and_leaves_a_summary(project):
    terminal = project.on_terminal("demo", "quick")
    terminal.shows("Tools", "Feed", "Finished", "2 done · 1 failed")
    terminal.press("e")
    terminal.shows('run_build(manifest="shop-2.4.txt")', "┃rates.json is missing")
    terminal.press("y")
    terminal.until(lambda: b"\x1b]52;c;" in terminal.raw)
    terminal.press("q")
    assert terminal.exit_code() == 0
    assert terminal.is_restored
    assert "✗ run_build" in terminal.scrollback
    assert "Answer:" in terminal.scrollback


@pytest.mark.parametrize("ui", [*UIS, "json"])
def test_stray_output_and_control_codes_never_reach_the_terminal(project, ui):
    script = project.script("""
        import logging, subprocess
        saved = sys.stdout
        logging.basicConfig()
        bad = "\\x1b]0;owned\\x07\\x1b]52;c;b3duZWQ=\\x07\\x1b[3J\\x1b[77;77H\\x9b3J\\x00"
        with tool_call("noisy" + bad, {"path": bad}) as call:
            print("printed" + bad, file=saved)
            logging.warning("logged%s", bad)
            emit_tool_progress("emitted \\ud800" + bad)
            os.write(1, b"written\\x1b[3J\\n")
            subprocess.run(["printf", "spawned\\\\033[3J\\\\n"])
            call.result = "[/] list[int]" + bad
    """)
    terminal = project.on_terminal("run", "--ui", ui, "--exit-when-done", "--record", "run.jsonl", script)
    assert terminal.exit_code() == 0
    for code in (b"\x1b]0;owned", b"\x1b]52", b"\x1b[3J", b"\x1b[77;77H", "\x9b".encode(), b"\x00", b"\x07"):
        assert code not in terminal.raw
    assert "written" in terminal.scrollback
    assert project.calls()["noisy"]["output"] == ["printed", "WARNING:root:logged", "emitted \ufffd", "spawned"]


def test_a_redirected_standard_output_gets_only_the_scripts_bytes(project):
    script = project.script("print('one', flush=True); os.system('echo two')\nwith tool_call('scan'): print('three')")
    with (project.folder / "answer.txt").open("wb") as file:
        terminal = project.on_terminal("run", script, stdout=file)
    terminal.shows("Finished", "three")
    terminal.press("4")
    terminal.shows("one")
    terminal.press("q")
    assert terminal.exit_code() == 0
    assert (project.folder / "answer.txt").read_bytes() == b"one\ntwo\nthree\n"


@pytest.mark.parametrize("ui", UIS)
def test_a_script_still_finds_its_terminal(project, ui):
    script = project.script("print('found', sys.stdin.isatty(), sys.stdout.isatty(), *os.get_terminal_size())")
    terminal = project.on_terminal("run", "--ui", ui, "--exit-when-done", script)
    assert terminal.exit_code() == 0
    assert f"found True True {116 if ui == 'full' else 120} 40" in terminal.scrollback


@pytest.mark.parametrize("ui", UIS)
def test_input_asks_in_the_viewer_and_the_answer_is_not_recorded(project, ui):
    script = project.script("with tool_call('greet') as call: call.result = input('Which [shelf]? ')[::-1]")
    terminal = project.on_terminal("run", "--ui", ui, "--exit-when-done", "--record", "run.jsonl", script)
    terminal.shows("Which [shelf]?", "waiting for an answer" if ui == "plain" else "enter send")
    terminal.press("quay 1\r")
    assert terminal.exit_code() == 0
    assert project.calls()["greet"]["result"] == "1 yauq"
    assert not project.recorded("quay")


def test_a_password_is_not_shown(project):
    script = project.script("""
        import getpass
        with tool_call("login"):
            print(len(getpass.getpass()), "letters")
    """)
    terminal = project.on_terminal("run", script)
    terminal.shows("Password:", "enter send")
    terminal.press("hunter2\r")
    terminal.shows("7 letters", "Finished")
    assert b"hunter2" not in terminal.raw


def test_praisonai_keeps_its_shell_tool_and_asks_for_approval(project, server):
    server.script = [[("execute_command", {"command": "touch approved"})], "Made it."]
    script = project.script("""
        from praisonaiagents import Agent
        from praisonaiagents.tools import execute_command
        Agent(name="ops", instructions="Help.", llm="gpt-4o-mini", tools=[execute_command]).start("Go")
    """)
    terminal = project.on_terminal("run", "--record", "run.jsonl", script, env={"HOME": str(project.folder)})
    terminal.shows("Allow this?", "touch approved", "y yes")
    assert not (project.folder / "approved").exists()
    terminal.press("y")
    terminal.shows("Finished", "1 done", "Made it.")
    assert (project.folder / "approved").exists()


def test_piped_input_is_the_scripts_and_the_keys_still_work(project):
    terminal = project.on_terminal("run", project.script("print(sys.stdin.read().upper())"), stdin=subprocess.PIPE)
    terminal.process.stdin.write(b"piped in")
    terminal.process.stdin.close()
    terminal.shows("PIPED IN", "Finished")
    terminal.press("q")
    assert terminal.exit_code() == 0


def test_a_run_is_watched_through_a_pipe_with_working_keys(project):
    project.script("with tool_call('remote'):\n    emit_tool_progress('half way', progress=0.5)\n    gate()")
    pipeline = f"{COMMAND} run --ui json agent.py </dev/null | {COMMAND} view -"
    terminal = project.on_terminal("-c", pipeline, command="sh")
    terminal.shows("remote", "50%", "half way")
    project.open_gate()
    terminal.shows("Finished")
    terminal.press("q")
    assert terminal.exit_code() == 0


def test_resizing_leaves_nothing_behind(project):
    script = project.script("""
        def work(n):
            with tool_call(f"job_{n}", {"label": "語" * 60}): forever()
        for n in range(20): threading.Thread(target=work, args=(n,)).start()
    """)
    terminal = project.on_terminal("run", script)
    terminal.shows("20 running")
    for columns, rows in ((40, 10), (120, 40)):
        terminal.resize(columns, rows)
        terminal.until(lambda columns=columns, rows=rows: is_framed(terminal.screen, columns, rows))
    assert terminal.text.count("Calls") == 1


def is_framed(screen, columns, rows):
    edges = [screen.buffer[y][x].data for y in range(1, rows - 1) for x in (0, columns - 1)]
    return set(edges) <= set("│╭╮╰╯")


@pytest.mark.parametrize("ui", ["full", "inline"])
def test_no_color_and_ascii_are_obeyed(project, ui):
    script = project.script("with tool_call('paint'):\n    print('\\x1b[31mred\\x1b[0m')\n    gate()")
    env = {"NO_COLOR": "1", "PYTHONIOENCODING": "ascii"}
    terminal = project.on_terminal("run", "--ui", ui, "--exit-when-done", script, env=env)
    terminal.shows(".. paint", "red")
    project.open_gate()
    assert terminal.exit_code() == 0
    assert terminal.raw.isascii()
    codes = {int(code or 0) for codes in re.findall(rb"\x1b\[([0-9;]*)m", terminal.raw) for code in codes.split(b";")}
    assert codes <= {0, 1, 2, 4, 7, 39, 49}


def test_inline_lines_stay_in_the_scrollback(project):
    terminal = project.on_terminal("demo", "quick", "--ui", "inline")
    assert terminal.exit_code() == 0
    assert b"\x1b[?1049h" not in terminal.raw
    assert terminal.is_restored
    assert "✓ compress_file — " in terminal.text


@pytest.mark.parametrize("env", [{"CI": "true"}, {"TERM": "dumb"}])
def test_plain_is_the_default_where_nobody_can_press_q(project, env):
    terminal = project.on_terminal("run", project.script("with tool_call('scan'): pass"), env=env)
    assert terminal.exit_code() == 0
    assert b"\x1b" not in terminal.raw


def test_watch_catches_a_handler_made_earlier_and_gives_everything_back(project):
    script = project.script("""
        import logging, signal, toolwatch
        logging.basicConfig()
        def state():
            streams = sys.stdin, sys.stdout, dict(vars(sys.stdout)), os.isatty(0), os.isatty(1)
            return streams, signal.getsignal(2), signal.signal
        @tracked
        def scan():
            logging.warning("caught")
            return 42
        before = state()
        print("got", toolwatch.watch(scan, record="run.jsonl"), state() == before)
    """)
    terminal = project.on_terminal(script, command=sys.executable)
    assert terminal.exit_code() == 0
    assert "got 42 True" in terminal.scrollback
    assert project.calls()["scan"]["output"] == ["WARNING:root:caught"]


def test_breakpoint_keeps_its_prompt(project):
    terminal = project.on_terminal("run", project.script("shelf = 6 * 7\nbreakpoint()\nprint('went on')"))
    terminal.shows("(Pdb)", "enter send")
    terminal.press("p shelf * 100\r")
    terminal.shows("4200")
    terminal.press("c\r")
    terminal.shows("went on", "Finished")


def test_in_the_plain_view_a_program_that_reads_the_keys_draws_on_the_real_terminal(project):
    script = project.script("import prompt_toolkit\ntracked(int)()\nprint(prompt_toolkit.prompt('Say: ').upper())")
    terminal = project.on_terminal("run", "--ui", "plain", script)
    terminal.shows("Say:")
    terminal.press("tea")
    terminal.shows("Say: tea")
    terminal.press("\r")
    assert terminal.exit_code() == 0
    assert "TEA" in terminal.text


@pytest.mark.parametrize("ui", ["full", "inline"])
def test_a_chat_loop_shows_each_reply_with_the_next_prompt_and_takes_a_whole_paste(project, ui):
    script = project.script("""
        print("Menu\\n" * 20 + "1) tea  2) coffee")
        while said := input("You: "):
            print("Bot:", said.upper())
    """)
    terminal = project.on_terminal("run", "--ui", ui, script, size=(80, 24))
    terminal.shows("1) tea  2) coffee", "You:", "enter send")
    terminal.press("\x1b[200~one\rtwo\r\x1b[201~")
    terminal.shows("one␤two")
    terminal.press("\r")
    terminal.shows("Bot: ONE", "Bot: TWO")
