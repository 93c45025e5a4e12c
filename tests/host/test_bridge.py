import threading

import pytest

from tests.support.events import done, ended, failed, progress, run_of, start
from toolwatch.host import bridge as module
from toolwatch.host.bridge import LIMIT, Bridge


def put(bridge, event):
    bridge.pause_if_full()
    bridge.add(event)


def stalled():
    """Full, with a reader that has been away for a second."""
    bridge = Bridge(clock=iter([0.0, 1.0]).__next__)
    bridge.take()
    for _ in range(LIMIT):
        put(bridge, progress("filler"))
    return bridge


def flood(bridge):
    for event in (start("a"), start("b"), progress("a", progress=0.75)):
        put(bridge, event)
    for n in range(5000):
        put(bridge, progress("a", str(n)))
    for event in (done("a"), progress("b", "last words"), failed("b"), ended()):
        put(bridge, event)
    return bridge.take()


def test_a_stalled_viewer_loses_only_output_and_counts_it():
    batch = flood(stalled())
    run = run_of(*batch)
    a, b = run.calls["a"], run.calls["b"]
    assert len(batch) < LIMIT + 100
    assert (a.state, a.fraction, a.output[-1], a.shed + len(a.output)) == ("done", 0.75, "4999", 5000)
    assert (b.state, list(b.output), run.shed) == ("error", ["last words"], a.shed)


def test_nothing_is_shed_while_the_app_loads():
    assert len(flood(Bridge(clock=iter([0.0, 1.0]).__next__))) == 5007


def test_a_long_text_fills_the_bridge_like_many_events():
    bridge = Bridge()
    bridge.add(progress("a", "line\n" * 100_000))
    assert (len(bridge.take()), bridge.was_busy) == (1, True)


@pytest.mark.parametrize("threads", [1, 4])
def test_a_full_bridge_pauses_tools_until_the_reader_takes(monkeypatch, threads):
    monkeypatch.setattr(module, "PAUSE_S", 60)
    bridge, taken = Bridge(clock=float), []
    bridge.take()

    def emit(id):
        for n in range(3 * LIMIT):
            put(bridge, progress(id, str(n)))

    tools = [threading.Thread(target=emit, args=(str(id),)) for id in range(threads)]
    for tool in tools:
        tool.start()
    while len(taken) < threads * 3 * LIMIT:
        bridge.wait(0.01)
        batch = bridge.take()
        assert len(batch) <= LIMIT + 2 * threads
        taken += batch
    assert [int(event.content) for event in taken if event.tool_call["id"] == "0"] == list(range(3 * LIMIT))
