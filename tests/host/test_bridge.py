import threading

import pytest

from tests.support.events import done, ended, failed, progress, run_of, start
from toolwatch.host import bridge as module
from toolwatch.host.bridge import LIMIT, Bridge


def stalled(sheds):
    """Full, with a reader that has been away for a second."""
    bridge = Bridge(sheds=sheds, clock=iter([0.0, 1.0]).__next__)
    for _ in range(LIMIT):
        bridge.put(progress("filler"))
    return bridge


def flood(bridge):
    for event in (start("a"), start("b"), progress("a", progress=0.75)):
        bridge.put(event)
    for n in range(5000):
        bridge.put(progress("a", str(n)))
    for event in (done("a"), progress("b", "last words"), failed("b"), ended()):
        bridge.put(event)
    return bridge.take()


def test_a_stalled_viewer_loses_only_output_and_counts_it():
    batch = flood(stalled(sheds=True))
    run = run_of(*batch)
    a, b = run.calls["a"], run.calls["b"]
    assert len(batch) < LIMIT + 100
    assert (a.state, a.fraction, a.output[-1], a.shed + len(a.output)) == ("done", 0.75, "4999", 5000)
    assert (b.state, list(b.output), run.shed) == ("error", ["last words"], a.shed)


def test_a_recorders_bridge_sheds_nothing():
    assert len(flood(stalled(sheds=False))) == LIMIT + 5007


@pytest.mark.parametrize("threads", [1, 4])
def test_a_full_bridge_pauses_tools_until_the_reader_takes(monkeypatch, threads):
    monkeypatch.setattr(module, "PAUSE_S", 60)
    bridge, taken = Bridge(sheds=True, clock=float), []

    def emit(id):
        for n in range(3 * LIMIT):
            bridge.put(progress(id, n))

    tools = [threading.Thread(target=emit, args=(str(id),)) for id in range(threads)]
    for tool in tools:
        tool.start()
    while len(taken) < threads * 3 * LIMIT:
        bridge.wait(0.01)
        batch = bridge.take()
        assert len(batch) <= LIMIT + 2 * threads
        taken += batch
    assert [event.content for event in taken if event.tool_call["id"] == "0"] == list(range(3 * LIMIT))
