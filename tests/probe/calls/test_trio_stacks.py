import pytest

from toolwatch.probe.calls.stacks import mark_position, stack_of

trio = pytest.importorskip("trio")


def test_the_stack_is_that_of_the_calls_own_task():
    positions, marked = [], trio.Event()

    async def fetch():
        await trio.sleep_forever()

    async def tool():
        positions.append(mark_position())
        marked.set()
        await fetch()

    async def main():
        async with trio.open_nursery() as nursery:
            nursery.start_soon(tool)
            await marked.wait()
            stack = await trio.to_thread.run_sync(stack_of, positions)
            nursery.cancel_scope.cancel()
        return stack

    assert [frame["function"] for frame in trio.run(main) if frame["user"]] == ["tool", "fetch"]
