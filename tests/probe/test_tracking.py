"""`@tracked` on functions whose work goes on after they return."""

import asyncio
import inspect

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


def test_a_generator_runs_until_it_ends_and_is_not_current_between_items(heard):
    items = pages()
    assert next(items) == 1
    assert only_call(heard).state == "running"
    assert not emit_tool_progress("the reader's own")
    assert (next(items), items.throw(KeyError()), list(items)) == (2, "caught", [])
    call = only_call(heard)
    assert (call.state, call.result, list(call.output)) == ("done", "all read", ["reading"])


def test_a_generator_that_raises_has_failed(heard):
    items = pages()
    next(items)
    with pytest.raises(OSError, match="torn"):
        items.send("fail")
    assert only_call(heard).error == "OSError: torn"


def test_a_generator_that_is_closed_early_is_done(heard):
    items = pages()
    next(items)
    items.close()
    assert only_call(heard).state == "done"


def test_an_async_generator_runs_until_it_ends(heard):
    async def read():
        return [item async for item in chunks()]

    with pytest.raises(OSError, match="torn"):
        asyncio.run(read())
    assert (only_call(heard).state, list(only_call(heard).output)) == ("error", ["reading"])


def test_a_function_that_returns_a_coroutine_runs_until_that_ends(heard):
    coroutine = tracked(lambda: asyncio.sleep(0, "slept"))()
    assert only_call(heard).state == "running"
    assert asyncio.run(coroutine) == "slept" == only_call(heard).result


def test_unwatched_each_keeps_its_kind_and_its_items():
    assert inspect.isgeneratorfunction(pages)
    assert inspect.isasyncgenfunction(chunks)
    assert list(pages()) == [1, 2]
