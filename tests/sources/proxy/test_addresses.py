"""Where requests would go. These addresses are only compared, and nothing is sent."""

from urllib.parse import urlsplit

import pytest

from toolwatch.protocol.proxy_routes import upstream_address
from toolwatch.sources.command.env_files import variables_in_env_files
from toolwatch.sources.proxy.entrance import Entrance
from toolwatch.usage_error import UsageError


def entrance(variables, in_files=None):
    made = Entrance(variables, in_files or {})
    made.listener.close()
    return made


@pytest.mark.parametrize(
    ("name", "value", "path", "expected"),
    [
        ("OPENAI_BASE_URL", "", "/responses", "https://api.openai.com/v1/responses"),
        ("OPENAI_BASE_URL", "https://me:pw@own.test/a/?v=1", "responses", "https://own.test/a/responses"),
        ("OPENAI_API_BASE", "https://own.test", "/responses", "https://own.test/responses"),
        ("ANTHROPIC_BASE_URL", "", "/v1/messages", "https://api.anthropic.com/v1/messages"),
        ("ANTHROPIC_BASE_URL", "", "/messages", "https://api.anthropic.com/v1/messages"),
        ("ANTHROPIC_BASE_URL", "https://own.test", "/messages", "https://own.test/messages"),
        ("GOOGLE_GEMINI_BASE_URL", "", "/v1beta/models", "https://generativelanguage.googleapis.com/v1beta/models"),
        ("OLLAMA_HOST", "", "/api/chat", "http://127.0.0.1:11434/api/chat"),
        ("OLLAMA_HOST", "own.test", "/api/chat", "http://own.test:11434/api/chat"),
        ("OLLAMA_HOST", ":99", "/api/chat", "http://127.0.0.1:99/api/chat"),
        ("OLLAMA_HOST", "[::1]", "/api/chat", "http://[::1]:11434/api/chat"),
    ],
)
def test_a_request_goes_where_it_would_have_gone(name, value, path, expected):
    made = entrance({name: value})
    assert upstream_address(made.routes, urlsplit(made.variables[name]).path + path) == expected


def test_a_key_for_another_server_is_never_steered_to_the_provider(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text("export ANTHROPIC_BASE_URL=https://own.test\n# OLLAMA_HOST=own.test\n")
    (tmp_path / ".env.example").write_text("OLLAMA_HOST=")
    (tmp_path / "settings").write_text("GOOGLE_GEMINI_BASE_URL = https://own.test")
    made = entrance({"OPENAI_API_BASE": "https://own.test"}, variables_in_env_files(["node", "--env-file", "settings"]))
    assert set(made.routes.values()) == {"https://own.test", "http://127.0.0.1:11434"}
    assert not {"OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"} & made.variables.keys()
    assert "leaves ANTHROPIC_BASE_URL alone" in made.notices[0]


@pytest.mark.parametrize(
    "variables",
    [{"OPENAI_BASE_URL": "own.test"}, {"OLLAMA_HOST": "own.test:port"}, {"NODE_EXTRA_CA_CERTS": "/no/such/file"}],
)
def test_a_bad_setting_is_named(variables):
    with pytest.raises(UsageError, match=next(iter(variables))):
        entrance(variables)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("toolwatch.sources.proxy.entrance.find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"toolwatch\[proxy\]"):
        entrance({})
