"""The history, through the real command."""

import json
import os
import sys

import pytest

from tests.support.terminal import COMMAND
from toolwatch.store import history

ONE_CALL = """
with tool_call(sys.argv[1], {}): print("working")
"""
GATED = """
with tool_call("first_step", {}): pass
gate()
with tool_call("second_step", {}): pass
"""


def listed(project):
    return json.loads(project.piped("runs", "--json", check=True).stdout)


def names(project, *arguments):
    return [call["name"] for call in json.loads(project.piped("summary", *arguments, "--json").stdout)["calls"]]


def test_a_run_is_kept_listed_and_opened_again(project):
    script = project.script(ONE_CALL)
    project.piped("run", script, "earlier", check=True)
    said = project.piped("run", script, "later", check=True).stderr.decode()
    later, earlier = listed(project)
    assert (later["source"], later["title"]) == ("toolwatch", "agent.py")
    assert f"toolwatch view {later['path']}" in said
    assert names(project) == ["later"] and names(project, earlier["path"]) == ["earlier"]
    assert "✓ finished" in project.piped("runs").stdout.decode()


def test_the_history_needs_no_posix_module(project):
    program = (
        "import asyncio, sys, toolwatch.posix\n"
        "sys.modules.update(dict.fromkeys(['termios', 'tty', 'fcntl', 'pty']))\n"
        "toolwatch.posix.AVAILABLE = False\n"
        "from toolwatch.cli import main\n"
        "sys.exit(main(['demo', 'quick']) or main(['runs']))"
    )
    done = project.run([sys.executable, "-c", program], env={"TOOLWATCH_DEMO_FAST": "1"}, check=True)
    assert "demo quick" in done.stdout.decode() and "1 call failed" in done.stdout.decode()


@pytest.mark.parametrize(("options", "env"), [(["--no-history"], {}), ([], {"TOOLWATCH_HISTORY": "0"})])
def test_nothing_is_kept_when_the_history_is_off(project, options, env):
    project.piped("run", *options, project.script(ONE_CALL), "scan", env=env, check=True)
    assert not history.folder().exists()


def test_a_history_that_cannot_be_written_is_one_warning(project):
    history.folder().touch()
    ran = project.piped("run", project.script(ONE_CALL), "scan")
    assert (ran.returncode, ran.stdout) == (0, b"working\n")
    assert ran.stderr.count(b"not kept in the history") == 1


def test_a_disk_that_fills_up_harms_nothing(project):
    limited = "import os, resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)); "
    limited += "os.execv(sys.argv[1], sys.argv[1:])"
    argv = [sys.executable, "-c", limited, COMMAND, "run", project.script(ONE_CALL), "scan"]
    ran = project.run(argv, env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert (ran.returncode, ran.stdout) == (0, b"working\n")
    assert ran.stderr.count(b"Recording to the history stopped") == 1


def test_a_run_that_is_still_going_is_marked_and_followed_beside_another(project):
    going = project.on_terminal("run", "--ui", "plain", project.script(GATED, "slow.py"))
    going.shows("first_step")
    project.piped("run", project.script(ONE_CALL), "quick", check=True)
    picker = project.on_terminal()
    picker.shows("2 runs", "running", "finished")
    picker.press("slow")
    picker.shows("1 of 2 runs")
    picker.press("\r")
    picker.shows("first_step")
    project.open_gate()
    picker.shows("second_step")
    assert going.exit_code() == 0
    assert [run["live"] for run in listed(project)] == [False, False]


def test_with_no_runs_the_picker_says_how_to_make_one(project):
    picker = project.on_terminal()
    picker.shows("No runs yet", "toolwatch demo")
    picker.press("\x03")
    assert picker.exit_code() == 0 and picker.is_restored
    assert listed(project) == [] and not os.path.exists(history.folder())
