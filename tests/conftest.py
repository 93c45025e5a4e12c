import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.linked import linked_to
from tests.support.model_server import ModelServer
from tests.support.project import Project

os.environ.update(
    DO_NOT_TRACK="1",
    PRAISONAI_TELEMETRY_DISABLED="true",
    LANGSMITH_TRACING="false",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
    PYDANTIC_AI_NO_BANNER="1",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    NO_PROXY="127.0.0.1,localhost",
    no_proxy="127.0.0.1,localhost",
)
for name in ("NO_COLOR", "PYTHONUNBUFFERED", "PYTHONIOENCODING", "PYTHONDONTWRITEBYTECODE", "COLUMNS", "LINES"):
    os.environ.pop(name, None)

settings.register_profile(
    "seeded", derandomize=True, max_examples=100, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_folders(monkeypatch, tmp_path_factory):
    """No test writes to the user's history, or lists the sessions of their coding agents."""
    for name in ("TOOLWATCH_HISTORY_DIR", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    yield project
    project.close()


@pytest.fixture
def reported():
    """The events that a viewer of this process gets."""
    events = []
    with linked_to(events.append):
        yield events


@pytest.fixture
def file(tmp_path):
    with (tmp_path / "run.jsonl").open("w+b") as file:
        yield file
