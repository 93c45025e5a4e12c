"""The stack of a blocked tool ends in the tool's own line, whichever thread or task the framework runs it in."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from time import monotonic, sleep

import pytest

from tests.conformance.test_conformance import driver, framework  # noqa: F401  # Fixtures.
from tests.support.linked import linked_to, listeners_attached
from toolwatch import StreamEventType
from toolwatch.probe.calls.tool_call import open_calls, report_stack

PATIENCE_S = 30  # Only so that a broken test ends.
GATE = threading.Lock()


def connect() -> str:
    """Block the thread."""
    with GATE:
        return "connected"


async def poll() -> str:
    """Wait without blocking."""
    while GATE.locked():
        await asyncio.sleep(0.05)
    return "polled"


async def hand_over() -> str:
    """Block a worker thread."""
    return await asyncio.to_thread(connect)


def users_line(events):
    """The innermost line of this file in the open call's stack."""
    for call in open_calls():
        report_stack(call.id)
    stacks = [event.metadata.get("frames", []) for event in events if event.type is StreamEventType.CALL_STACK]
    lines = [frame["source"] for frame in (stacks or [[]])[-1] if frame["user"]]
    return lines[-1] if lines else None


@pytest.mark.parametrize(
    ("mode", "tool", "line"),
    [
        ("run", connect, "with GATE:"),
        ("run_async", connect, "with GATE:"),
        ("run_async", poll, "await asyncio.sleep(0.05)"),
        ("run_async", hand_over, "with GATE:"),
    ],
    ids=["sync", "sync in an async run", "async", "async with a worker"],
)
def test_the_stack_ends_in_the_tools_blocked_line(driver, server, mode, tool, line):  # noqa: F811
    if tool is not connect and mode not in driver.ASYNC_TOOLS_IN:
        pytest.skip("the framework takes no async tool in this mode")
    server.script = driver.script("Go.", [(tool.__name__, {})], "Done.")
    events = []
    with ThreadPoolExecutor() as thread, linked_to(events.append), listeners_attached():
        with GATE:
            answer = thread.submit(lambda: driver.ask(mode, driver.agent("main", [tool]), "Go."))
            deadline = monotonic() + PATIENCE_S
            while (found := users_line(events)) != line and monotonic() < deadline and not answer.done():
                sleep(0.02)
        answer.result()
    assert found == line
