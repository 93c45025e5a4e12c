import asyncio
import gc
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from time import monotonic, sleep

import pytest

from toolwatch.probe.calls.stacks import mark_position, stack_of


def users(stack):
    return [frame["function"] for frame in stack if frame["user"]] if isinstance(stack, list) else []


def stack_ending_in(source, positions):
    """The stack, once the code under test has got as far as this line."""
    deadline = monotonic() + 20
    while True:
        stack = stack_of(positions)
        if users(stack) and [frame for frame in stack if frame["user"]][-1]["source"] == source:
            return stack
        assert monotonic() < deadline, stack
        sleep(0.005)


@contextmanager
def in_thread(function):
    """Runs `function(positions, gate)`. The gate is a lock that is held until the block ends."""
    positions, gate = [], threading.Lock()
    thread = threading.Thread(target=function, args=(positions, gate), daemon=True)
    with gate:
        thread.start()
        yield positions
    thread.join()


def connect(gate):
    password = "hunter" + "2"
    with gate:
        return password


def connect_in_worker(positions, gate):
    positions.append(mark_position())
    connect(gate)


async def poll(gate):
    while gate.locked():
        await asyncio.sleep(0.02)


def test_a_thread_gives_its_frames_with_source_and_no_variables():
    with in_thread(connect_in_worker) as positions:
        stack = stack_ending_in("with gate:", positions)
    assert users(stack) == ["connect_in_worker", "connect"]
    assert stack[0]["file"] == threading.__file__ and not stack[0]["user"]
    line = connect.__code__.co_firstlineno + 2
    assert stack[-1] == {"file": __file__, "line": line, "function": "connect", "source": "with gate:", "user": True}
    assert "hunter2" not in str(stack)


async def directly(gate):
    await poll(gate)


async def in_a_task(gate):
    await asyncio.create_task(poll(gate))


async def gathered(gate):
    await asyncio.gather(asyncio.sleep(0), asyncio.gather(poll(gate)))


async def with_timeout(gate):
    await asyncio.wait_for(poll(gate), 60)


async def waited(gate):
    await asyncio.wait([asyncio.create_task(poll(gate))])


async def shielded(gate):
    await asyncio.shield(poll(gate))


async def in_a_group(gate):
    async with asyncio.TaskGroup() as group:
        group.create_task(poll(gate))


async def through_a_generator(gate):
    async def rows():
        yield await poll(gate)

    async for _ in rows():
        pass


@pytest.mark.parametrize(
    "wait", [directly, in_a_task, gathered, with_timeout, waited, shielded, in_a_group, through_a_generator]
)
def test_awaits_are_followed(wait):
    async def tool(positions, gate):
        positions.append(mark_position())
        await wait(gate)

    with in_thread(lambda *args: asyncio.run(tool(*args))) as positions:
        stack = stack_ending_in("await asyncio.sleep(0.02)", positions)
    assert users(stack)[:2] == ["tool", wait.__name__]


def test_a_task_that_blocks_the_loop_gives_the_threads_frames():
    async def query(gate):
        connect(gate)

    async def tool(positions, gate):
        positions.append(mark_position())
        await asyncio.create_task(query(gate))

    with in_thread(lambda *args: asyncio.run(tool(*args))) as positions:
        assert users(stack_ending_in("with gate:", positions)) == ["tool", "query", "connect"]


def test_a_sync_tool_that_runs_a_loop_shows_what_the_loop_waits_for():
    def tool(positions, gate):
        positions.append(mark_position())
        asyncio.run(poll(gate))

    with in_thread(tool) as positions:
        assert users(stack_ending_in("await asyncio.sleep(0.02)", positions)) == ["tool", "poll"]


def test_a_worker_thread_continues_the_stack_of_the_task_that_waits_for_it():
    async def tool(positions, gate):
        positions.extend([mark_position(), mark_position()])
        await asyncio.to_thread(connect_in_worker, positions, gate)

    with in_thread(lambda *args: asyncio.run(tool(*args))) as positions:
        assert users(stack_ending_in("with gate:", positions))[-2:] == ["connect_in_worker", "connect"]


def test_a_worker_thread_continues_the_stack_of_the_thread_that_waits_for_it():
    def tool(positions, gate):
        positions.append(mark_position())
        with ThreadPoolExecutor() as pool:
            pool.submit(connect_in_worker, positions, gate).result()

    with in_thread(tool) as positions:
        assert users(stack_ending_in("with gate:", positions)) == ["tool", "connect_in_worker", "connect"]


def test_a_background_thread_does_not_hide_where_the_call_itself_is_blocked():
    def tool(positions, gate):
        positions.append(mark_position())
        gate.acquire()
        gate.release()

    with in_thread(tool) as own, in_thread(connect_in_worker) as background:
        stack_ending_in("gate.acquire()", own)
        stack_ending_in("with gate:", background)
        assert users(stack_of(own + background)) == ["tool"]


def test_a_deep_stack_keeps_its_inner_end():
    def recurse(positions, gate, depth=500):
        return recurse(positions, gate, depth - 1) if depth else connect_in_worker(positions, gate)

    with in_thread(recurse) as positions:
        assert len(users(stack_ending_in("with gate:", positions))) == 50


def test_a_finished_task_has_no_stack_and_is_not_kept_alive():
    async def tool():
        return mark_position(), weakref.ref(asyncio.current_task())

    position, task = asyncio.run(tool())
    gc.collect()
    assert task() is None
    assert stack_of([position]) == stack_of([]) == "no thread or task is running this call's code"


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_marking_imports_nothing():
    code = """
import sys
from toolwatch.probe.calls.stacks import mark_position
before = set(sys.modules)
mark_position()
print(set(sys.modules) - before, "asyncio" in sys.modules)
"""
    assert run_python(code) == "set() False\n"


def test_a_suspended_greenlet_gives_its_own_frames():
    code = """
from toolwatch.probe.calls.stacks import mark_position, stack_of
import gevent
positions = []
def tool():
    positions.append(mark_position())
    gevent.sleep(60)
gevent.spawn(tool)
gevent.sleep(0)
print([frame["function"] for frame in stack_of(positions) if frame["user"]])
"""
    assert run_python(code) == "['tool']\n"
