import pytest


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """An empty history, and no sessions of other agents."""
    monkeypatch.delenv("TOOLWATCH_HISTORY", raising=False)
    monkeypatch.setenv("TOOLWATCH_HISTORY_DIR", str(tmp_path / "history"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
