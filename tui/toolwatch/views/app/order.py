"""The order in which calls are listed."""

from collections.abc import Iterable, Set
from operator import attrgetter

from toolwatch.core.compositor import RUNNING
from toolwatch.core.run import Call, Run

Entry = tuple[str, int]
"""A call's id, and how deep it is indented."""


def tools_order(run: Run, height: int, only: Set[str] | None = None) -> list[Entry]:
    """Running work in start order, then finished work, latest first; children lie under their parents.

    Finished children of running work move down to the finished if they would push a running call out of sight.
    """
    calls, roots, children = _families(run, only)
    active = {key for key in run.running if key in calls}
    for key in list(active):
        while (parent := calls.get(calls[key].parent or "")) and parent.id not in active:
            active.add(key := parent.id)

    tops = [call for call in roots if call.id in active]
    finished = [call for call in roots if call.id not in active]
    first = _trees(tops, children)
    if any(calls[key].state == RUNNING for key, _ in first[height:]):
        for key in active & children.keys():
            finished += (child for child in children[key] if child.id not in active)
            children[key] = [child for child in children[key] if child.id in active]
        first = _trees(tops, children)
    return first + _trees(sorted(finished, key=attrgetter("end_number"), reverse=True), children)


def start_order(run: Run, only: Set[str] | None = None) -> list[Entry]:
    _, roots, children = _families(run, only)
    return _trees(roots, children)


def _families(run: Run, only: Set[str] | None) -> tuple[dict[str, Call], list[Call], dict[str, list[Call]]]:
    calls = run.calls if only is None else {key: call for key, call in run.calls.items() if key in only}
    children: dict[str, list[Call]] = {}
    roots: list[Call] = []
    for call in calls.values():
        parent = None if call.parent is None else calls.get(call.parent)
        (children.setdefault(parent.id, []) if parent and parent.number < call.number else roots).append(call)
    return calls, roots, children


def _trees(roots: Iterable[Call], children: dict[str, list[Call]]) -> list[Entry]:
    entries: list[Entry] = []
    for root in roots:
        if root.id not in children:
            entries.append((root.id, 0))
            continue
        stack = [(root.id, 0)]
        while stack:
            key, depth = entry = stack.pop()
            entries.append(entry)
            stack += ((child.id, depth + 1) for child in reversed(children.get(key, ())))
    return entries
