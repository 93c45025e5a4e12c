"""The manual's examples run as they are written."""

import os
import re
import shlex
from pathlib import Path

import pytest

from tests.support.manual import PAGES, blocks, example, text
from tests.support.terminal import COMMAND
from toolwatch import cli

# These need a server, another program or a terminal, so only their options are checked.
NOT_RUN = re.compile(r"^toolwatch$|\b(claude|codex|node|inspect|uvicorn|pytest)\b|--otlp|--config")
AGENT = example("docs/reference/agent.md", "python", "ScriptedModel(").replace(".join])", ".join], price=(3, 15))")


def commands(page):
    lines = (re.sub(r"\s+#.*", "", line) for block in blocks(page, "sh") for line in block.splitlines())
    return [line for line in lines if re.search(r"(^|\| )toolwatch\b", line)]


def runnable_commands(page):
    return [command for command in commands(page) if not NOT_RUN.search(command)]


@pytest.fixture
def shell(project):
    """Runs a command line in a folder that has an `agent.py`."""
    (project.folder / "agent.py").write_text(AGENT)
    env = {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}", "TOOLWATCH_DEMO_FAST": "1"}
    return lambda line: project.run(["sh", "-c", line], env=env, encoding="utf-8")


@pytest.mark.parametrize("page", filter(runnable_commands, PAGES))
def test_the_commands_of_a_page_run_in_order(shell, page):
    lines = runnable_commands(page)
    if "toolwatch diff" in lines or lines[0].startswith("toolwatch run --replay"):  # These need earlier runs.
        lines = ["toolwatch run python agent.py"] * 2 + lines
    for line in lines:
        done = shell(line)
        assert done.returncode == (3 if "--max-repeats" in line else 0), f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", filter(commands, PAGES))
def test_every_command_has_valid_options(page):
    for command in commands(page):
        if arguments := shlex.split(command.rpartition("| ")[2])[1:]:
            cli._parser().parse_args(arguments)


@pytest.mark.parametrize(
    ("page", "holding", "said"),
    [
        ("README.md", "@tracked", "✓ index — 3 pages"),
        ("docs/reference/python.md", "watch(main)", "✓ publish — 20 photos"),
        ("docs/reference/python.md", "tool_progress_channel", "Finished"),
        ("docs/reference/python.md", "merge_progress_line", "Finished"),
        ("docs/reference/agent.md", "ScriptedModel(", "12 boxes on north and 12 boxes on south"),
    ],
)
def test_a_python_example(project, page, holding, said):
    (project.folder / "example.py").write_text(example(page, "python", holding), "utf-8")
    assert said in project.piped("run", "example.py", check=True).stderr.decode()


def test_the_agent_with_a_real_client(project, server):
    server.script = [[("compress_file", {"path": "data.log"})], "Compressed."]
    (project.folder / "data.log").write_text("GET /\n")
    (project.folder / "compress.py").write_text(example("docs/reference/agent.md", "python", "compress_file"))
    project.piped("run", "compress.py", check=True)
    assert (project.folder / "data.log.gz").exists()


def test_the_adapter(project):
    (project.folder / "acme.py").write_text("class Agent:\n name = 'a'\n def run_tool(self, name, arguments): return 7")
    (project.folder / "adapter.py").write_text(example("docs/development.md", "python", "LIBRARY"))
    script = project.script("""
        import acme, adapter
        from toolwatch.probe.hooking.hooks import Hooks
        adapter.attach(Hooks(adapter.LIBRARY))
        acme.Agent().run_tool("scan", {"shelf": "north"})
    """)
    project.piped("run", "--record", "run.jsonl", script, check=True)
    assert project.calls()["scan"]["result"] == 7


def test_the_snapshot_test_draws_its_screen():
    names = {}
    exec(example("README.md", "python", "snap_compare"), names)
    names["test_a_download_at_64_percent"](lambda app, terminal_size: app.source.run.counts["running"] == 1)


def test_the_recording_format(project):
    (project.folder / "run.jsonl").write_text(example("docs/reference/recording.md", "json"))
    assert project.calls()["scan"]["result"] == "12 boxes"


def test_the_changelog_removes_stored_replies(project, shell):
    shell("toolwatch run --record run.jsonl python agent.py")
    shell(re.search(r"`(grep -v .*?)`", text("CHANGELOG.md"))[1])
    assert project.recorded("model_reply")
    assert "model_reply" not in (project.folder / "clean.jsonl").read_text()
    assert project.summary("clean.jsonl")["counts"]["done"] == 2


def test_summary_json_has_only_documented_keys(project, shell):
    shell("toolwatch demo costly --record run.jsonl")
    summary = project.summary()
    parts = [summary[key] for key in ("time", "usage", "whole")]
    parts += [summary[key][0] for key in ("requests", "calls", "conversations", "findings")]
    page = text("docs/reference/json.md")
    assert [key for part in (summary, *parts) for key in part if f"`{key}`" not in page] == []
