"""`@tracked` on functions whose work goes on after they return."""

import asyncio
import inspect
import signal
from concurrent.futures import Future

import pytest

from tests.support.events import run_of
from toolwatch import emit_tool_progress, tracked


def only_call(events):
    (call,) = run_of(*events).calls.values()
    return call


@tracked
def pages():
    emit_tool_progress("reading")
    if (yield 1) == "fail":
        raise OSError("torn")
    try:
        yield 2
    except KeyError:
        yield "caught"
    return "all read"


@tracked
async def chunks():
    emit_tool_progress("reading")
    yield 1
    raise OSError("torn")


def test_a_generator_runs_until_it_ends_and_is_not_current_between_items(reported):
    items = pages()
    assert next(items) == 1
    assert only_call(reported).state == "running"
    assert not emit_tool_progress("the reader's own")
    assert (next(items), items.throw(KeyError()), list(items)) == (2, "caught", [])
    call = only_call(reported)
    assert (call.state, call.result, list(call.output)) == ("done", "all read", ["reading"])


def test_a_generator_that_raises_has_failed(reported):
    items = pages()
    next(items)
    with pytest.raises(OSError, match="torn"):
        items.send("fail")
    assert only_call(reported).error == "OSError: torn"


def test_a_generator_that_is_closed_early_is_done(reported):
    items = pages()
    next(items)
    items.close()
    assert only_call(reported).state == "done"


def test_an_async_generator_runs_until_it_ends(reported):
    async def read():
        return [item async for item in chunks()]

    with pytest.raises(OSError, match="torn"):
        asyncio.run(read())
    assert (only_call(reported).state, list(only_call(reported).output)) == ("error", ["reading"])


def test_a_function_that_returns_a_coroutine_runs_until_that_ends(reported):
    coroutine = tracked(lambda: asyncio.sleep(0, "slept"))()
    assert only_call(reported).state == "running"
    assert asyncio.run(coroutine) == "slept" == only_call(reported).result


def test_unwatched_each_keeps_its_kind_and_its_items():
    assert inspect.isgeneratorfunction(pages)
    assert inspect.isasyncgenfunction(chunks)
    assert list(pages()) == [1, 2]


def test_a_loop_that_breaks_leaves_its_generator_done(reported):
    for _ in pages():
        break
    assert only_call(reported).state == "done"


def test_a_generator_whose_reader_gets_ctrl_c_is_interrupted(reported):
    with pytest.raises(KeyboardInterrupt):
        for _ in pages():
            signal.default_int_handler(signal.SIGINT, None)
    assert only_call(reported).state == "interrupted"


def test_a_function_that_returns_a_future_runs_until_that_fails(reported):
    future = tracked(Future)()
    assert only_call(reported).state == "running"
    future.set_exception(OSError("torn"))
    assert only_call(reported).error == "OSError: torn"


def test_a_function_that_returns_a_task_runs_until_that_ends(reported):
    @tracked
    async def start():
        return asyncio.create_task(asyncio.sleep(0, "slept"))

    async def main():
        task = await start()
        assert only_call(reported).state == "running"
        return await task

    assert asyncio.run(main()) == "slept" == only_call(reported).result


def test_an_error_through_many_levels_keeps_each_traceback_short_and_complete(reported):
    @tracked
    def descend(levels):
        return descend(levels - 1) if levels else 1 / 0

    with pytest.raises(ZeroDivisionError):
        descend(100)
    tracebacks = [event.metadata["traceback"] for event in reported if event.type == "error"]
    assert [text.count("in descend") for text in tracebacks[:3]] == [1, 2, 3]
    assert all(text.endswith("division by zero\n") and len(text) < 9_000 for text in tracebacks)


def test_an_infinite_recursion_leaves_no_call_running(reported):
    @tracked
    def descend():
        descend()

    with pytest.raises(RecursionError):
        descend()
    assert run_of(*reported).counts["running"] == 0
