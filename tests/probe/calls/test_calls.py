import asyncio

import pytest

from tests.support.events import run_of
from toolwatch import StreamEventEmitter, emit_tool_progress, tool_call, tool_progress_channel, tracked
from toolwatch.agent.masking_emitter import MaskingEmitter
from toolwatch.probe.calls.groups import current_group
from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.store.encoding import encode_lines


def calls(events):
    return list(run_of(*events).calls.values())


class Unprintable:
    def __repr__(self):
        raise RuntimeError("no")


def test_unwatched_a_tool_just_runs():
    with tool_call("scan"):
        assert tracked(emit_tool_progress)("unheard") is False


def test_a_call_is_in_its_group_from_its_announcement_on(reported):
    token, call = current_group.set("test_refund"), ToolCall("scan")
    call.announce()
    current_group.reset(token)
    assert [call.group for call in calls(reported)] == ["test_refund"]


def test_tracked_tools_nest_sync_and_async(reported):
    @tracked
    def inner(shelf, depth=1):
        emit_tool_progress("counting", progress=0.5)
        return 12

    @tracked
    async def outer():
        return await asyncio.to_thread(inner, "north")

    assert asyncio.run(outer()) == 12
    parent, child = calls(reported)
    assert (parent.name, parent.state, parent.result, list(parent.output)) == ("outer", "done", 12, [])
    assert (child.parent, child.arguments, child.fraction) == (parent.id, {"shelf": "north"}, 0.5)


def test_a_failure_is_reported_and_raised_with_the_tools_own_traceback(reported):
    with pytest.raises(KeyError), tool_call("scan"):
        raise KeyError("lost")
    (call,) = calls(reported)
    assert (call.state, call.error) == ("error", "KeyError: 'lost'")
    assert "test_calls.py" in call.traceback
    assert "probe/calls/tool_call.py" not in call.traceback


def test_the_programs_own_sink_still_hears_a_watched_tool(reported):
    own = []
    with tool_progress_channel(own.append), tool_call("outer"), tool_call("inner"):
        emit_tool_progress("line")
    assert [event.content for event in own] == ["line"] == list(calls(reported)[1].output)


def test_a_reused_id_gets_a_row_of_its_own(reported):
    for _ in range(2):
        with ToolCall("scan", id="same"):
            pass
    assert len(calls(reported)) == 2


def test_awkward_values_get_a_short_rendering_and_the_tool_is_unaffected(reported):
    circular = []
    circular.append(circular)
    arguments = {"circular": circular, "huge": "x" * 10**7, "many": list(range(10**5)), "bad": Unprintable()}
    with tool_call("scan", arguments) as call:
        assert emit_tool_progress(Unprintable())
        call.result = 10**5000
    (call,) = calls(reported)
    assert (call.arguments["circular"], call.arguments["bad"]) == (["…"], "<Unprintable>")
    assert list(call.output) == ["<Unprintable>"]
    assert len(encode_lines(reported)) < 102_000


def test_an_emitters_callbacks_get_no_secret():
    emitter, events = StreamEventEmitter(), []
    emitter.add_callback(events.append)
    with ToolCall("fetch", {"api_key": "correct-horse"}, emitter=MaskingEmitter(emitter)):
        emit_tool_progress("using correct-horse")
    assert (events[0].tool_call["arguments"], events[1].content) == ({"api_key": "***"}, "using ***")
