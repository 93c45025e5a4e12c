"""The manual's examples run as they are written."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def example(page, holding):
    (block,) = (
        it for it in re.findall(r"^```\w+\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M) if holding in it
    )
    return block


@pytest.mark.parametrize(
    ("page", "holding", "said"),
    [
        ("README.md", "@tracked", "✓ index — 3 pages"),
        ("docs/reference/python.md", "watch(main)", "✓ publish — 20 photos"),
        ("docs/reference/python.md", "tool_progress_channel", "Finished"),
        ("docs/reference/python.md", "merge_progress_line", "Finished"),
        ("docs/agent.md", "ScriptedModel(", "12 boxes on north and 12 boxes on south"),
    ],
)
def test_a_python_example(project, page, holding, said):
    (project.folder / "example.py").write_text(example(page, holding), "utf-8")
    assert said in project.piped("run", "example.py", check=True).stderr.decode()


def test_the_recording_format(project):
    (project.folder / "run.jsonl").write_text(example("docs/reference/recording.md", '"format"'))
    assert project.calls()["scan"]["result"] == "12 boxes"
