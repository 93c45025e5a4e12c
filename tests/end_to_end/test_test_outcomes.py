"""A test that fails is named, whether or not one of its calls failed."""

import sys

SUITE = """
import pytest

@tracked
def count(shelf):
    return 3

@pytest.fixture
def leaky():
    yield
    raise OSError("still open")

def test_right():
    assert count("north") == 3

def test_wrong():
    assert count("south") == 4

def test_without_calls():
    raise KeyError("shelf")

def test_teardown(leaky):
    pass

@pytest.mark.skip
def test_later():
    pass
"""


def test_every_failed_test_is_listed(project):
    project.script(SUITE, "test_a.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    run = project.piped(
        "run", "--record", "run.jsonl", *command, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, text=True
    )
    assert "3 of 5 tests failed · 2 done" in run.stderr
    assert [line for line in run.stderr.splitlines() if line.startswith("✗ test_a.py::")] == [
        "✗ test_a.py::test_wrong failed — AssertionError: assert 3 == 4",
        "✗ test_a.py::test_without_calls failed — KeyError: 'shelf'",
        "✗ test_a.py::test_teardown failed — OSError: still open",
    ]
    outcomes = [group["outcome"] for group in project.summary()["groups"]]
    assert outcomes == ["passed", "failed", "failed", "failed", "skipped"]
