"""The order in which a report lists calls and requests."""

from collections.abc import Iterator

from toolwatch.core.model.call import Call
from toolwatch.core.model.run import Run


def in_tree_order(run: Run) -> Iterator[Call]:
    """In start order, with each call's children right below it."""
    children: dict[str | None, list[Call]] = {}
    for call in reversed(run.calls.values()):
        parent = run.calls.get(call.parent or "")
        children.setdefault(parent.id if parent and parent.number < call.number else None, []).append(call)
    waiting = children.pop(None, [])
    while waiting:
        yield (call := waiting.pop())
        waiting += children.pop(call.id, ())
