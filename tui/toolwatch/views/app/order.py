"""The order in which calls are listed."""

from collections.abc import Iterable
from operator import attrgetter

from toolwatch.core.compositor import ERROR, RUNNING
from toolwatch.core.run import Call, Run

Entry = tuple[str, int]
"""A call's id, and how deep it is indented."""


def running_first(run: Run, calls: dict[str, Call], height: int) -> list[Entry]:
    """Running work in start order, then finished work, latest first; children lie under their parents.

    Finished children of running work move down to the finished if they would push a running call out of sight.
    Once the run is over, work that failed moves to the top if any of it would be out of sight.
    """
    roots, children = _families(calls)
    active = _with_ancestors(calls, run.running)

    tops = [call for call in roots if call.id in active]
    finished = [call for call in roots if call.id not in active]
    first = _trees(tops, children)
    if any(calls[key].state == RUNNING for key, _ in first[height:]):
        for key in active & children.keys():
            finished += (child for child in children[key] if child.id not in active)
            children[key] = [child for child in children[key] if child.id in active]
        first = _trees(tops, children)
    finished.sort(key=attrgetter("end_number"), reverse=True)
    entries = first + _trees(finished, children)
    if run.over and any(_needs_a_look(calls[key]) for key, _ in entries[height:]):
        failed = _with_ancestors(calls, (key for key, call in calls.items() if _needs_a_look(call)))
        for siblings in (finished, *children.values()):
            siblings.sort(key=lambda call: call.id not in failed)
        return first + _trees(finished, children)
    return entries


def start_order(calls: dict[str, Call]) -> list[Entry]:
    return _trees(*_families(calls))


def was_retried(call: Call) -> bool:
    """A request that failed and was tried again has been dealt with."""
    return call.request is not None and call.request.retried_after_s is not None


def _needs_a_look(call: Call) -> bool:
    return call.state == ERROR and not was_retried(call)


def _with_ancestors(calls: dict[str, Call], keys: Iterable[str]) -> set[str]:
    found = calls.keys() & keys
    for key in list(found):
        while (parent := calls[key].parent) in calls and parent not in found:
            found.add(key := parent)
    return found


def _families(calls: dict[str, Call]) -> tuple[list[Call], dict[str, list[Call]]]:
    children: dict[str, list[Call]] = {}
    roots: list[Call] = []
    for call in calls.values():
        parent = None if call.parent is None else calls.get(call.parent)
        (children.setdefault(parent.id, []) if parent and parent.number < call.number else roots).append(call)
    return roots, children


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
