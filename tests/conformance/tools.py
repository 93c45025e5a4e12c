"""The tools that the tests give to agents, and a short way to read a summary."""

import asyncio
import sys

from toolwatch import emit_tool_progress

PATIENCE_S = 30  # Only so that a broken test ends.


def scan(shelf: int) -> str:
    """Count the books on a shelf."""
    emit_tool_progress(f"emitted {shelf}", progress=shelf / 10)
    print(f"printed {shelf}")
    print(f"warned {shelf}", file=sys.stderr)
    return f"no error on {shelf}"


async def scan_later(shelf: int) -> str:
    """Count the books on a shelf."""
    await asyncio.sleep(0)
    return scan(shelf)


def jam(shelf: int) -> str:
    """Fail to count the books on a shelf."""
    raise ValueError("the scanner jammed")


def output_of(shelf):
    return [f"emitted {shelf}", f"printed {shelf}", f"warned {shelf}"]


def fields(summary, *names):
    return [tuple(call[name] for name in names) for call in summary["calls"]]
