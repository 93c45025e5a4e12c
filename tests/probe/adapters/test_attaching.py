import subprocess
import sys

import pytest

from tests.probe.adapters.watching import watching

PROBE = """
import sys
from toolwatch.core.events import viewers
from toolwatch.probe.adapters import ADAPTERS, listeners_attached

viewers.add_callback(lambda event: print(event.content))
with listeners_attached():
    {imports}
print(*(it.file for it in ADAPTERS if f"toolwatch.probe.adapters.{{it.file}}" in sys.modules))
"""


def attached_after(imports, folder):
    """Notices, then the adapters that were loaded. A fresh interpreter, since here the frameworks are imported."""
    done = subprocess.run(
        [sys.executable, "-c", PROBE.format(imports=imports)], cwd=folder, capture_output=True, text=True, check=True
    )
    return done.stdout.strip()


def test_each_adapter_attaches_as_its_framework_is_imported(tmp_path):
    imports = (
        "import tqdm.auto, mcp.client.stdio, agents.tool, pydantic_ai.tools, langgraph.prebuilt, mcp.client.session"
    )
    assert attached_after(imports, tmp_path) == "langchain pydantic_ai openai_agents mcp tqdm"


def test_a_programs_own_packages_are_not_taken_for_frameworks(tmp_path):
    for path in ("agents/__init__.py", "agents/tool.py", "mcp/__init__.py", "mcp/client/session.py", "pydantic_ai.py"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    assert attached_after("import agents.tool, mcp.client.session, pydantic_ai", tmp_path) == ""


def test_everything_is_undone():
    from agents.run_internal import tool_actions, tool_execution
    from langchain_core.tools import BaseTool
    from langgraph.prebuilt import ToolNode
    from mcp import ClientSession
    from pydantic_ai.tool_manager import ToolManager
    from tqdm import tqdm

    owners = (tool_actions.ShellAction, tool_execution, BaseTool, ToolNode, ClientSession, ToolManager, tqdm)
    before, finders = [dict(vars(owner)) for owner in owners], list(sys.meta_path)
    with watching():
        assert all(dict(vars(owner)) != was for owner, was in zip(owners, before, strict=True))
    assert [dict(vars(owner)) for owner in owners] == before
    assert sys.meta_path == finders


@pytest.mark.parametrize("gone", ["pydantic_ai.tool_manager.ToolManager", "pydantic_ai._agent_graph.SetFinalResult"])
def test_a_framework_that_has_changed_gives_a_notice(monkeypatch, gone):
    monkeypatch.delattr(gone)
    monkeypatch.delitem(sys.modules, "toolwatch.probe.adapters.pydantic_ai", raising=False)
    with watching(notices=1) as watched:
        pass
    assert watched.run.notices[0].startswith("Cannot see Pydantic AI's tool calls")
