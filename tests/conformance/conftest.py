"""Fixtures that run an agent of a real framework against the scripted model, and give the run's summary."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from toolwatch import Run, fold, watch
from toolwatch.cli import main
from toolwatch.sources.formats.opening import open_stream

# Set before any framework is imported, since some read these only then.
os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_TRACING_ENABLED="false",
    CREWAI_DISABLE_VERSION_CHECK="true",
    AGNO_TELEMETRY="false",
    HF_HUB_OFFLINE="1",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
)


@pytest.fixture(autouse=True)
def _own_folder(monkeypatch, tmp_path):
    """Frameworks keep caches and settings in the working folder and the home folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.fixture
def mode():
    """How the agent is run, in tests that do not try each way."""
    return "run"


@pytest.fixture
def summary_of(server, tmp_path, capfd):
    """Run a program unwatched and watched, check that it cannot tell, and give what `summary --json` says.

    The adapter and the HTTP listener both see the calls and the answer, so also check that nothing shows twice.
    """

    def outcome(program):
        server.requests.clear()
        try:
            result = program()
        except Exception as error:
            result = repr(error)
        return result, len(server.requests), server.requests and sorted(map(str, server.tool_results()))

    def run(program):
        record = tmp_path / "run.jsonl"
        with ThreadPoolExecutor() as thread:  # As under `watch`; and a framework may leave a loop in its thread.
            unwatched = thread.submit(outcome, program).result()
        assert watch(lambda: outcome(program), ui="plain", record=record) == unwatched
        capfd.readouterr()
        _check_that_nothing_shows_twice(fold(Run(), open_stream(str(record))))
        assert main(["summary", str(record), "--json"]) == 0
        return json.loads(capfd.readouterr().out)

    return run


def _check_that_nothing_shows_twice(run):
    assert run.notices == ()
    assert [call.name for call in run.calls.values() if call.inferred] == []
    if run.answer:  # In a ReAct reply, the answer follows a thought.
        assert sum(reply.text.strip().endswith(run.answer) for reply in run.replies) == 1


@pytest.fixture
def calling(driver, mode, server, summary_of):
    """The summary of an agent with one tool, whose model asks for `calls` in one reply and then answers."""

    def run(tool, *calls, **options):
        server.script = driver.script("Go.", calls, "All counted.")
        return summary_of(lambda: driver.ask(mode, driver.agent("keeper", [tool], **options), "Go."))

    return run
