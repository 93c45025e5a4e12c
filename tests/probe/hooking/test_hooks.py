import asyncio
import functools
import inspect
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import pytest

from tests.probe.adapters.watching import watching
from toolwatch.probe.calls.tool_call import ToolCall, current_call
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.library import Library

ACME = Library("Acme", "acme-agents", "acme", oldest="2.0")
colour = ContextVar("colour", default="none")


@dataclass(frozen=True)
class FrozenError(Exception):
    code: int


@pytest.fixture
def framework():
    class Framework:
        def run(self, name, error=None, *, size=1):
            if error:
                raise error
            return name * size

        async def arun(self, name):
            return name

        @staticmethod
        def static(name):
            return name

        @classmethod
        def of_class(cls, name):
            return cls, name

        def stream(self, name, error=None):
            given = yield current_call().name, colour.get()
            if error:
                raise error
            yield given
            return "all"

        @staticmethod
        async def astream(name, error=None):
            given = yield current_call().name, colour.get()
            if error:
                raise error
            yield given

    return Framework


@contextmanager
def hooked_up(notices=0):
    with watching(notices, listeners=False) as watched, Hooks(ACME) as hooks:
        yield watched, hooks


def begin(hooked):
    hooked.set_variable(colour, "red")
    return ToolCall(hooked["name"])


def test_static_and_class_methods_stay_what_they_are(framework):
    class Child(framework):
        pass

    before = dict(vars(framework))
    with hooked_up() as (watched, hooks):
        hooks.on(framework, "static", before=begin)
        hooks.on(framework, "of_class", before=begin)
        assert (framework.static("a"), framework().static("b"), Child().of_class("c")) == ("a", "b", (Child, "c"))
    assert watched.rows == [("a", "done"), ("b", "done"), ("c", "done")]
    assert dict(vars(framework)) == before


def test_a_row_lasts_as_long_as_its_generator(framework):
    items = []
    with hooked_up() as (watched, hooks):
        hooks.on(framework, "stream", before=begin, each=lambda hooked: items.append(hooked.item))
        assert inspect.isgeneratorfunction(framework.stream)
        stream = framework().stream("a")
        assert next(stream) == ("a", "red")
        assert (current_call(), colour.get()) == (None, "none")
        assert stream.send("sent") == "sent"
        assert watched.rows == [("a", "running")]
        with pytest.raises(StopIteration, match="all"):
            next(stream)
    assert [(call.state, call.result) for call in watched.calls] == [("done", "all")]
    assert items == [("a", "red"), "sent"]


def test_a_row_lasts_as_long_as_its_async_generator(framework):
    async def main():
        stream = framework().astream("a")
        assert await anext(stream) == ("a", "red")
        assert (current_call(), colour.get()) == (None, "none")
        assert await stream.asend("sent") == "sent"
        assert watched.rows == [("a", "running")]
        assert [item async for item in stream] == []
        with pytest.raises(ValueError, match="broken"):
            [item async for item in framework.astream("b", ValueError("broken"))]
        stream = framework.astream("c")
        await anext(stream)
        await stream.aclose()

    with hooked_up() as (watched, hooks):
        hooks.on(framework, "astream", before=begin)
        assert inspect.isasyncgenfunction(framework.astream)
        asyncio.run(main())
    assert watched.rows == [("a", "done"), ("b", "error"), ("c", "interrupted")]


def test_a_generator_that_fails_or_is_closed_early_is_not_done(framework):
    with hooked_up() as (watched, hooks):
        hooks.on(framework, "stream", before=begin)
        with pytest.raises(ValueError, match="broken"):
            list(framework().stream("a", ValueError("broken")))
        stream = framework().stream("b")
        next(stream)
        stream.close()
    assert watched.rows == [("a", "error"), ("b", "interrupted")]


def test_a_required_hook_that_raises_detaches_all_and_claims_no_success(framework):
    before = dict(vars(framework))
    with hooked_up(notices=1) as (watched, hooks):
        hooks.on(framework, "run", before=begin)
        hooks.on(framework, "arun", before=begin, after=lambda hooked: hooked.result.moved)
        assert asyncio.run(framework().arun("b")) == "b"
        assert framework().run("a", size=2) == "aa"
        assert dict(vars(framework)) == before
    assert watched.rows == [("b", "interrupted")]
    assert watched.run.notices[0].startswith("Cannot watch Acme: acme-agents of unknown version differs")


def test_an_optional_hook_that_is_missing_or_raises_costs_no_rows(framework):
    with hooked_up() as (watched, hooks):
        hooks.on(framework, "run", before=begin)
        with hooks.optional() as detail:
            detail.on(framework, "gone", before=begin)
        with hooks.optional() as detail:
            detail.on(framework, "run", before=lambda hooked: hooked["renamed"])
        assert [framework().run(name="a"), framework().run("b")] == ["a", "b"]
    assert watched.rows == [("a", "done"), ("b", "done")]


@pytest.mark.parametrize("error", [StopIteration(), FrozenError(3), SystemExit(2)])
def test_the_very_exception_comes_through(framework, error):
    with hooked_up() as (watched, hooks):
        hooks.on(framework, "run", before=begin)
        with pytest.raises(type(error)) as raised:
            framework().run("a", error)
    assert raised.value is error
    assert watched.rows == [("a", "error")]


def test_an_argument_is_replaced_however_it_was_passed(framework):
    def rename(hooked):
        hooked["name"], hooked["size"] = "b", hooked["size"] + 1

    with Hooks(ACME) as hooks:
        hooks.on(framework, "run", before=rename)
        assert (framework().run("a"), framework().run(name="a", size=2)) == ("bb", "bbb")


def test_a_wrapper_left_under_the_programs_own_does_not_report_again(framework):
    with Hooks(ACME) as hooks:
        hooks.on(framework, "arun", before=begin)
        ours = framework.arun
        framework.arun = functools.wraps(ours)(lambda *args: ours(*args))
    with hooked_up() as (watched, hooks):
        hooks.on(framework, "arun", before=begin)
        asyncio.run(framework().arun("a"))
    assert [(call.name, call.result) for call in watched.calls] == [("a", "a")]


def test_an_abandoned_async_generator_is_closed_once_when_its_loop_stops(caplog):
    cleaned_up = []

    class Framework:
        async def stream(self, name):
            try:
                yield name
            finally:
                await asyncio.sleep(0)
                cleaned_up.append(name)

    async def main():
        streams = [Framework().stream(name) for name in "abcdef"]
        await asyncio.gather(*map(anext, streams))
        return streams

    with hooked_up() as (watched, hooks):
        hooks.on(Framework, "stream", before=begin)
        asyncio.run(main())
    assert (sorted(cleaned_up), caplog.text) == (list("abcdef"), "")
    assert {state for _, state in watched.rows} == {"interrupted"}
