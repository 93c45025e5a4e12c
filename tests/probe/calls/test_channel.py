import asyncio
import logging
import threading
from concurrent.futures import ThreadPoolExecutor

from toolwatch import StreamEvent, StreamEventEmitter, StreamEventType, emit_tool_progress, tool_progress_channel


def broken(event):
    raise RuntimeError("sink")


def test_with_no_sink_nothing_happens():
    assert emit_tool_progress("unheard", progress=0.5) is False


def test_an_emit_carries_output_and_fraction_and_leaves_the_callers_dict_alone():
    events, metadata = [], {"stream": "stderr"}
    with tool_progress_channel(events.append):
        assert emit_tool_progress("line", progress=0.5, metadata=metadata) is True
    (event,) = events
    assert (event.type, event.content) == ("tool_progress", "line")
    assert (event.metadata, metadata) == ({"stream": "stderr", "progress": 0.5}, {"stream": "stderr"})


def test_a_sink_that_raises_is_logged_at_debug(caplog):
    with caplog.at_level(logging.DEBUG), tool_progress_channel(broken):
        assert emit_tool_progress("line") is False
    assert [record.levelname for record in caplog.records] == ["DEBUG"]


def test_channels_nest_and_none_hides_the_outer_one():
    outer, inner = [], []
    with tool_progress_channel(outer.append):
        with tool_progress_channel(inner.append):
            emit_tool_progress("inner")
        with tool_progress_channel(None):
            assert emit_tool_progress("hidden") is False
        emit_tool_progress("outer")
    assert [event.content for event in outer + inner] == ["outer", "inner"]


def test_threads_and_tasks_never_see_each_others_sink():
    reported, together = {name: [] for name in "abcd"}, threading.Barrier(2)

    def in_thread(name):
        with tool_progress_channel(lambda event: reported[name].append(event.content)):
            together.wait()
            emit_tool_progress(name)

    async def in_task(name):
        with tool_progress_channel(lambda event: reported[name].append(event.content)):
            await asyncio.sleep(0)
            emit_tool_progress(name)

    async def both():
        await asyncio.gather(in_task("c"), in_task("d"))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(in_thread, "ab"))
    asyncio.run(both())
    assert reported == {name: [name] for name in "abcd"}


def test_a_callback_that_raises_harms_no_other():
    emitter, events = StreamEventEmitter(), []
    emitter.add_callback(broken)
    emitter.add_callback(events.append)
    emitter.emit(StreamEvent(StreamEventType.STREAM_END))
    assert len(events) == 1
    for callback in (broken, events.append, broken):
        emitter.remove_callback(callback)
    assert not emitter.has_callbacks
