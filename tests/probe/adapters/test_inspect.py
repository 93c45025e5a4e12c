import sys
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from toolwatch.probe.adapters.inspect_scores import verdict_on

EVAL = '''
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import ToolError, tool

@tool
def scan():
    async def execute(shelf: str):
        """Count the books on a shelf.

        Args:
            shelf: Which shelf.
        """
        print("reading", shelf)
        if shelf == "south":
            raise ToolError("no such shelf")
        return "12 books"
    return execute

@tool
def dust():
    async def dust(shelf: str):
        """Dust a shelf. It is named as its tool, so it could also be found by name.

        Args:
            shelf: Which shelf.
        """
        return "dusted"
    return dust

samples = [Sample(f"Count {shelf}.", target="12", id=shelf) for shelf in ("north", "south", "east")]
solver = [use_tools(scan(), dust()), generate()]
task = Task(samples, solver=solver, scorer=includes(), name="books", fail_on_error=False)
eval(task, model="openai-api/openai/m", display="none", max_retries=0)
'''


@pytest.mark.skipif(not find_spec("inspect_ai"), reason="Inspect is not installed")
def test_each_sample_is_a_group_with_its_score_and_exact_calls(project, server):
    server.script = {
        "north": [[("scan", {"shelf": "north"}), ("dust", {"shelf": "north"})], "12"],
        "south": [[("scan", {"shelf": "south"})], "None."],
        "east": [404],
    }
    env = server.env | {"XDG_DATA_HOME": str(project.folder), "XDG_CACHE_HOME": str(project.folder)}
    process = project.piped("run", "--record", "run.jsonl", sys.executable, project.script(EVAL), env=env)
    assert sorted(process.stdout.decode().splitlines()) == ["reading north", "reading south"], process.stderr.decode()
    summary = project.summary()
    assert {group["name"]: (group["outcome"], group["score"]) for group in summary["groups"]} == {
        "books[north]": ("passed", 1),
        "books[south]": ("failed", 0),
        "books[east]": ("failed", None),
    }
    assert sorted((call["group"], call["state"], call["inferred"]) for call in summary["calls"]) == [
        ("books[north]", "done", False),
        ("books[north]", "done", False),
        ("books[south]", "error", False),
    ]


@pytest.mark.parametrize(
    ("values", "outcome", "score"),
    [
        (["C"], "passed", 1),
        (["P"], "failed", 0.5),
        (["C", "I"], "failed", 0),
        ([True, 0], "passed", 1),
        ([{"right": "no", "steps": 1}], "failed", 0),
        ([0.8], None, 0.8),
        ([float("nan")], None, None),
        (["a label"], None, None),
        ([], None, None),
    ],
)
def test_a_score_gives_the_outcome(values, outcome, score):
    scores = {at: SimpleNamespace(value=value, answer="7") for at, value in enumerate(values)}
    assert verdict_on(SimpleNamespace(error=None, limit=None, target="12", scores=scores))[:2] == (outcome, score)


@pytest.mark.skipif(not find_spec("inspect_ai"), reason="Inspect is not installed")
def test_a_print_reaches_its_call_under_the_full_display(project, server):
    server.script = [[("scan", {"shelf": "north"})], "12"]
    script = project.script(EVAL.replace('display="none"', 'display="full", limit=1'))
    env = server.env | {"XDG_DATA_HOME": str(project.folder), "XDG_CACHE_HOME": str(project.folder)}
    assert project.on_terminal("run", "--exit-when-done", "--record", "run.jsonl", script, env=env).exit_code() == 0
    assert project.calls()["scan"]["output"] == ["reading north"]
