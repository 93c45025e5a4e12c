import asyncio
import functools
from dataclasses import dataclass

import pytest

from tests.probe.adapters.watching import watching
from toolwatch.probe.adapters.hooks import Hooks
from toolwatch.probe.calls import ToolCall
from toolwatch.probe.patches import Patches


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

    return Framework


def begin(seen):
    return ToolCall(seen["name"])


def test_a_hook_that_raises_costs_one_notice_and_no_result(framework):
    with watching(notices=1) as watched, Patches() as patches:
        hooks = Hooks(patches, "Acme")
        hooks.on(framework, "run", before=lambda seen: seen["renamed"])
        hooks.on(framework, "arun", before=begin, after=lambda seen: seen.result.moved)
        assert framework().run("a", size=2) == "aa"
        assert asyncio.run(framework().arun("b")) == "b"
    assert watched.rows == [("b", "done")]
    assert [event.type for event in watched.events].count("notice") == 1
    assert watched.run.notices[0].startswith("Cannot see all that Acme does")


def test_a_function_that_has_moved_leaves_the_other_hooks_in_place(framework):
    with watching(notices=1) as watched, Patches() as patches:
        hooks = Hooks(patches, "Acme")
        hooks.on(framework, "gone", before=begin)
        hooks.on(framework, "run", before=begin)
        framework().run(name="a")
    assert watched.rows == [("a", "done")]


@pytest.mark.parametrize("error", [StopIteration(), FrozenError(3), SystemExit(2)])
def test_the_very_exception_comes_through(framework, error):
    with watching() as watched, Patches() as patches:
        Hooks(patches, "Acme").on(framework, "run", before=begin)
        with pytest.raises(type(error)) as raised:
            framework().run("a", error)
    assert raised.value is error
    assert watched.rows == [("a", "error")]


def test_an_argument_is_replaced_however_it_was_passed(framework):
    def rename(seen):
        seen["name"], seen["size"] = "b", seen["size"] + 1

    with Patches() as patches:
        Hooks(patches, "Acme").on(framework, "run", before=rename)
        assert (framework().run("a"), framework().run(name="a", size=2)) == ("bb", "bbb")


def test_a_wrapper_left_under_the_programs_own_does_not_report_again(framework):
    with Patches() as patches:
        Hooks(patches, "Acme").on(framework, "arun", before=begin)
        ours = framework.arun
        framework.arun = functools.wraps(ours)(lambda *args: ours(*args))
    with watching() as watched, Patches() as patches:
        Hooks(patches, "Acme").on(framework, "arun", before=begin)
        asyncio.run(framework().arun("a"))
    assert [(call.name, call.result) for call in watched.calls] == [("a", "a")]
