import pytest


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def private_clipboard(monkeypatch):
    """Over SSH, `y` leaves the system's clipboard alone."""
    monkeypatch.setenv("SSH_CONNECTION", "test")
