"""Telling Ctrl-C from a failure."""

from _signal import SIGINT, getsignal  # type: ignore[import-not-found]
from functools import partial

from toolwatch.values.objects import full_name, stored_attributes


def is_ctrl_c(error: BaseException | str) -> bool:
    """asyncio turns Ctrl-C into a cancellation. As text, that is `cancelled`."""
    if isinstance(error, str):
        return error == "cancelled" and _asyncio_was_interrupted()
    if full_name(type(error)) == "asyncio.CancelledError":
        # After a `KeyboardInterrupt` in one task, `asyncio.run` cancels the others.
        return _asyncio_was_interrupted() or isinstance(error.__context__, KeyboardInterrupt)
    return isinstance(error, KeyboardInterrupt)


def _asyncio_was_interrupted() -> bool:
    """While `asyncio.run` runs, the handler of SIGINT is a method of its `Runner`, which counts the signals."""
    handler = getsignal(SIGINT)
    runner = getattr(handler.func, "__self__", None) if type(handler) is partial else None
    return bool(stored_attributes(runner).get("_interrupt_count"))
