"""The real mini-swe-agent, unedited. `make compat` runs this."""

import json
import sys
from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.skipif(find_spec("minisweagent") is None, reason="mini-swe-agent is not installed")


def test_its_commands_are_live_and_a_hung_one_can_be_ended(project, server, monkeypatch):
    commands = ["echo $((6 * 7)) rows; cat gate", "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"]
    server.script = {"Count the rows": [[("bash", {"command": command})] for command in commands]}
    monkeypatch.setenv("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    monkeypatch.setenv("MSWEA_CONFIGURED", "1")
    monkeypatch.setenv("MSWEA_COST_TRACKING", "ignore_errors")
    monkeypatch.setenv("MSWEA_GLOBAL_CONFIG_DIR", str(project.folder))
    project.run([sys.executable, "-c", "import litellm"], check=True)  # Its first import compiles it, slowly.
    mini = [sys.executable, "-m", "minisweagent", "-m", "openai/scripted", "-t", "Count the rows"]
    terminal = project.on_terminal("run", "--record", "run.jsonl", *mini, "--yolo", "--exit-immediately")
    terminal.shows("42 rows")
    terminal.press("s")
    terminal.shows("innermost first", "in communicate")
    terminal.press("x")
    terminal.shows("End this subprocess?")
    terminal.press("y")
    terminal.until(lambda: project.recorded("run_end"))
    result = json.loads(server.tool_results()[0])
    assert result["returncode"] != 0
    assert result["output"].startswith("42 rows\n")
    calls = [call for call in project.summary()["calls"] if call["name"] == "bash"]
    assert [(call["state"], call["inferred"]) for call in calls] == [("error", True), ("done", True)]
