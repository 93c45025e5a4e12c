"""`@tracked` on functions whose work goes on after they return."""

import asyncio
import functools
import inspect
import pickle
import signal
import sys
import types
from concurrent.futures import Future
from contextlib import suppress
from unittest.mock import AsyncMock

import cloudpickle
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


def test_a_generator_that_is_closed_early_says_so(reported):
    items = pages()
    next(items)
    items.close()
    assert only_call(reported).detail == "interrupted, stopped early"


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


def test_a_generator_that_returns_when_it_is_closed_has_still_stopped_early(reported):
    @tracked
    def polite():
        with suppress(GeneratorExit):
            yield 1

    with suppress(ZeroDivisionError):
        [item / 0 for item in polite()]
    assert only_call(reported).detail == "interrupted, stopped early"


def test_an_async_generator_whose_reader_raises_has_stopped_early(reported):
    async def read():
        async for item in chunks():
            item / 0

    with suppress(ZeroDivisionError):
        asyncio.run(read())
    assert only_call(reported).detail == "interrupted, stopped early"


def test_a_returned_generator_holds_its_calls_and_its_failure(reported):
    def rows():
        yield tracked(abs)(-1)
        raise OSError("torn")

    with pytest.raises(OSError, match="torn"):
        list(tracked(lambda: rows())())
    outer, inner = run_of(*reported).calls.values()
    assert (outer.error, inner.parent) == ("OSError: torn", outer.id)


def test_a_returned_generator_that_nobody_reads_has_stopped_early(reported):
    tracked(lambda: (item for item in "ab"))()
    assert only_call(reported).detail == "interrupted, stopped early"


@pytest.mark.parametrize(
    ("stop", "state"),
    [
        (lambda: signal.raise_signal(signal.SIGINT), "interrupted"),
        (lambda: signal.default_int_handler(signal.SIGINT, None), "interrupted"),
        (lambda: asyncio.all_tasks().pop().cancel(), "error"),
    ],
    ids=["SIGINT", "KeyboardInterrupt elsewhere", "cancelled"],
)
def test_ctrl_c_in_an_async_tool_is_no_failure(reported, stop, state):
    @tracked
    async def wait():
        asyncio.get_running_loop().call_soon(stop)
        await asyncio.Event().wait()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises((KeyboardInterrupt, asyncio.CancelledError)):
        asyncio.run(wait())
    signal.signal(signal.SIGINT, before)
    assert only_call(reported).state == state


def test_it_can_stand_above_other_decorators(reported):
    class Shop:
        @tracked
        @classmethod
        def open(cls, hour):
            return cls, hour

        @tracked
        @staticmethod
        @functools.cache
        def price(item):
            return len(item)

    assert (Shop().open(9), Shop().price("tea"), Shop.price.cache_info().misses) == ((Shop, 9), 3, 1)
    assert [call.arguments for call in run_of(*reported).calls.values()] == [{"hour": 9}, {"item": "tea"}]


def test_a_function_that_is_pickled_by_value_is_still_tracked(reported):
    double = tracked(lambda number: 2 * number)
    assert double(1) == pickle.loads(cloudpickle.dumps(double))(1) == 2
    assert run_of(*reported).counts["done"] == 2


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are lazy from Python 3.14")
def test_an_annotation_may_name_what_is_not_imported(reported):
    @tracked
    def price(amount: Decimal):  # noqa: F821
        return amount

    assert price(1) == 1
    assert only_call(reported).arguments == {"amount": 1}


def generator(item):
    yield item


async def coroutine(item):
    return item


async def async_generator(item):
    yield item


@pytest.mark.parametrize("function", [generator, coroutine, async_generator, functools.partial(coroutine)])
def test_wrong_arguments_fail_the_call_at_once_as_they_do_untracked(reported, function):
    with pytest.raises(TypeError) as untracked:
        function(colour="red")
    with pytest.raises(TypeError) as raised:
        tracked(function)(colour="red")
    assert (str(raised.value), raised.value.__context__, len(raised.traceback)) == (str(untracked.value), None, 1)
    assert only_call(reported).error == f"TypeError: {untracked.value}"
    for is_kind in (inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction):
        assert is_kind(tracked(function)) == is_kind(function)


@pytest.mark.filterwarnings("error")
def test_checking_the_arguments_leaves_no_trace(reported):
    @tracked
    async def double(number):
        return 2 * number

    work, mock = pickle.loads(cloudpickle.dumps(double))(1), AsyncMock()
    assert (work.__name__, reported) == ("double", [])
    assert asyncio.run(work) == 2
    asyncio.run(tracked(mock)())
    assert mock.call_count == 1


def test_a_generator_can_be_made_awaitable_afterwards(reported):
    async def main():
        await types.coroutine(tracked(generator))(None)

    asyncio.run(main())
    assert only_call(reported).state == "done"
