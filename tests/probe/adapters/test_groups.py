import asyncio
import subprocess
import sys

import httpx
import pytest

from tests.probe.adapters.watching import watching
from toolwatch import tool_call
from toolwatch.probe.calls.groups import current_group

SUITE = """
import pytest
from toolwatch.probe.calls.groups import current_group

def note(name):
    print("\\nseen", name, current_group.get())

@pytest.fixture
def shelf():
    note("fixture")

@pytest.mark.parametrize("n", [1, 2])
def test_scan(shelf, n):
    note("test")
"""
RUNNER = """
from tests.support.linked import listeners_attached
from toolwatch.probe.calls.groups import current_group

with listeners_attached():
    import pytest
    pytest.main(["-sq", "-p", "no:cacheprovider"])
    print("seen after", current_group.get())
"""


def test_a_test_and_its_fixtures_are_one_group(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (tmp_path / "test_shelves.py").write_text(SUITE)
    done = subprocess.run([sys.executable, "-c", RUNNER], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert [line for line in done.stdout.splitlines() if line.startswith("seen")] == [
        *(f"seen {part} test_shelves.py::test_scan[{n}]" for n in (1, 2) for part in ("fixture", "test")),
        "seen after None",
    ]


@pytest.fixture
def app():
    fastapi = pytest.importorskip("fastapi")
    app, mounted = fastapi.FastAPI(), fastapi.FastAPI()
    together = asyncio.Barrier(20)

    @app.post("/chat")
    async def chat():
        await together.wait()
        with tool_call("scan"):
            return current_group.get()

    @mounted.get("/report")
    def report():
        return current_group.get()

    app.mount("/admin", mounted)
    return app


def ask(app, *requests):
    async def main():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://app") as client:
            return [reply.json() for reply in await asyncio.gather(*(client.request(*it) for it in requests))]

    return asyncio.run(main())


def test_twenty_requests_at_once_are_twenty_groups(app):
    with watching() as watched:
        groups = ask(app, *[("POST", "/chat?key=hunter2")] * 20)
    assert sorted(groups) == sorted(f"POST /chat #{n}" for n in range(1, 21))
    assert sorted(call.group for call in watched.calls) == sorted(groups)


@pytest.mark.parametrize("around", ["this test", "POST /earlier #7"])
def test_a_request_keeps_the_test_that_made_it_but_no_earlier_request(app, request, around):
    test = request.node.nodeid
    token = current_group.set(test if around == "this test" else around)
    with watching():
        [group] = ask(app, ("GET", "/admin/report"))
    current_group.reset(token)
    assert group == (f"{test}: " if around == "this test" else "") + "GET /admin/report #1"


def test_an_app_still_refuses_a_call_with_no_arguments_as_uvicorn_expects(app):
    with watching(), pytest.raises(TypeError):
        app()
