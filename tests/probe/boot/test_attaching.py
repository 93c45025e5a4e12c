import subprocess
import sys

import pytest

from tests.probe.adapters.versions import needs
from tests.probe.adapters.watching import watching
from toolwatch.probe.hooking.library import Library

pytestmark = [needs("openai-agents", "0.20"), needs("pydantic-ai-slim", "2"), needs("langchain"), needs("mcp")]

PROGRAM = """
import sys
from tests.support.linked import listeners_attached
from toolwatch.probe.link.viewer import viewer

class Link:
    def send(self, event):
        print(event.content)

viewer.link = Link()
with listeners_attached():
    {code}
"""


def output_of(code, folder):
    """Notices, then what the code prints. A fresh interpreter, since here the frameworks are imported."""
    program = [sys.executable, "-c", PROGRAM.format(code=code)]
    return subprocess.run(program, cwd=folder, capture_output=True, text=True, check=True).stdout.strip()


def test_each_adapter_attaches_as_its_framework_is_imported(tmp_path):
    code = (
        "import tqdm.auto, mcp.client.stdio, agents.tool, pydantic_ai.tools, langgraph.prebuilt;"
        "print(*(hooked.__code__.co_filename.endswith('wrappers.py') for hooked in (tqdm.tqdm.close,"
        "mcp.Client.call_tool, agents.ToolInputGuardrail.run, pydantic_ai.RunContext.emit,"
        "langgraph.prebuilt.ToolNode._run_one)))"
    )
    assert output_of(code, tmp_path) == "True True True True True"


@needs("fastapi")
def test_a_module_that_imports_the_library_before_defining_its_own_classes_is_hooked(tmp_path):
    code = "import fastapi; print(fastapi.FastAPI.__call__.__code__.co_filename.endswith('adapters/starlette.py'))"
    assert output_of(code, tmp_path) == "True"


def test_a_programs_own_packages_are_left_alone(tmp_path):
    for path in (
        "agents/__init__.py",
        "mcp/__init__.py",
        "mcp/client/session.py",
        "pydantic_ai.py",
    ):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text("__version__ = '0.1'")
    (tmp_path / "agents/tool.py").write_text("print('imported by toolwatch')")
    assert output_of("import agents, mcp.client.session, pydantic_ai", tmp_path) == ""


def test_attaching_does_not_read_package_metadata(tmp_path):
    assert output_of("import rich.progress; print('importlib.metadata' in sys.modules)", tmp_path) == "False"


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


def run_pydantic_ai(notices):
    from pydantic_ai import Agent

    def scan():
        return "12 books"

    with watching(notices) as watched:
        assert "12 books" in Agent("test", tools=[scan]).run_sync("Go").output
    return watched


def test_a_version_below_the_oldest_gives_one_notice_and_no_rows(monkeypatch):
    monkeypatch.setattr("pydantic_ai.__version__", "0.8.1")
    watched = run_pydantic_ai(notices=1)
    assert watched.rows == []
    assert watched.run.notices[0] == (
        "Cannot watch Pydantic AI: pydantic-ai-slim 0.8.1 is too old. toolwatch works with 1.0 and later. "
        "Its tool calls are inferred from model requests instead, without their own output or timing."
    )


def test_without_a_hook_that_detects_failure_no_row_is_claimed(monkeypatch):
    monkeypatch.delattr("pydantic_ai.exceptions.SkipToolExecution")
    watched = run_pydantic_ai(notices=1)
    assert watched.rows == []
    assert f"{sys.modules['pydantic_ai'].__version__} differs from those tested" in watched.run.notices[0]


def test_without_an_optional_hook_the_rows_stay(monkeypatch):
    monkeypatch.delattr("pydantic_ai.RunContext.emit")
    assert run_pydantic_ai(notices=0).rows == [("scan", "done")]


@pytest.mark.parametrize(
    ("version", "older"), [("0.9.9", True), ("0.14.0rc1", False), ("0.100", False), ("0.0.0", False)]
)
def test_versions_are_compared_by_their_numbers(monkeypatch, version, older):
    monkeypatch.setattr("tqdm.__version__", version)
    assert Library("tqdm", "tqdm", "tqdm").is_older_than("0.14") is older
