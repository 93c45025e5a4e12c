"""What a signal from outside leaves behind: no blocked program, no files, and no shell loop that goes on."""

import shlex
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.support.terminal import COMMAND


@pytest.fixture
def temporary():
    """pytest's own folders can have too long a path for a socket."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


def relay_in(folder):
    for process in psutil.process_iter(["cmdline", "environ"]):
        is_ours = (process.info["environ"] or {}).get("TMPDIR") == str(folder)
        if is_ours and "relay.server" in " ".join(process.info["cmdline"] or ()):
            return process
    return None


@pytest.mark.parametrize("ui", ["plain", "none"])
def test_ctrl_c_stops_a_shell_loop(project, ui):
    script = project.script("with tool_call('wait'): print('round', sys.argv[1]); sys.argv[1] == '1' and forever()")
    loop = f"for n in 1 2; do {shlex.quote(COMMAND)} run --ui {ui} {script} $n; done"
    terminal = project.on_terminal("-c", loop, command="bash")
    terminal.shows("round 1")
    terminal.press("\x03")
    assert terminal.exit_code() == 130
    assert "1 interrupted" in terminal.scrollback
    assert "round 2" not in terminal.scrollback


def test_a_killed_relay_is_replaced(project, temporary):
    script = project.script("""
        import subprocess
        with tool_call("first"):
            gate()
            os.system("seq 30000")
        with tool_call("second"): subprocess.run(["echo", "still followed"])
    """)
    options = "--ui", "plain", "--record", "run.jsonl"
    terminal = project.on_terminal("run", *options, script, env={"TMPDIR": str(temporary)})
    terminal.shows("first")
    relay_in(temporary).kill()
    terminal.shows("killed and replaced")
    terminal.stop_emulating()
    project.open_gate()
    assert terminal.exit_code() == 0
    assert "29999\n30000" in terminal.scrollback
    assert project.calls()["second"]["output"] == ["still followed"]
    assert not list(temporary.iterdir())


def test_a_killed_viewer_leaves_no_files(project, temporary):
    terminal = project.on_terminal("run", project.script("tracked(forever)()"), env={"TMPDIR": str(temporary)})
    terminal.shows("1 running")
    assert list(temporary.iterdir())
    terminal.process.kill()
    terminal.until(lambda: not list(temporary.iterdir()))
