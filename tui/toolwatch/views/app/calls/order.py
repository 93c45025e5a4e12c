"""The order in which calls are listed. It is worked out only as far down as somebody looks."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from operator import attrgetter

from toolwatch.core.feed.details import ERROR, RUNNING
from toolwatch.core.model.call import Call
from toolwatch.core.model.run import Run

Entry = tuple[str, int]
"""A call's id, and how deep it is indented."""


class Listing:
    """`size` entries, taken from an iterator as they are asked for."""

    def __init__(self, entries: Iterator[Entry], size: int) -> None:
        self.size, self._rest = size, entries
        self._entries: list[Entry] = []
        self._indexes: dict[str, int] = {}

    def page(self, start: int, rows: int) -> list[Entry]:
        for entry in islice(self._rest, max(start + rows - len(self._entries), 0)):
            self._indexes[entry[0]] = len(self._entries)
            self._entries.append(entry)
        return self._entries[start : start + rows]

    def index_of(self, key: str) -> int | None:
        while key not in self._indexes and self.page(len(self._entries), len(self._entries) + 1):
            pass
        return self._indexes.get(key)


class _Forest:
    """Calls by their parent. A call whose parent is not among them is a root."""

    def __init__(self, calls: dict[str, Call]) -> None:
        self.calls = calls
        self.children: dict[str, list[Call]] = {}
        for call in [call for call in calls.values() if call.parent is not None]:
            if parent := self.parent_of(call):
                self.children.setdefault(parent.id, []).append(call)

    def parent_of(self, call: Call) -> Call | None:
        parent = self.calls.get(call.parent or "")
        return parent if parent and parent.number < call.number else None

    def roots(self) -> Iterator[Call]:
        return (call for call in self.calls.values() if not self.parent_of(call))

    def with_ancestors(self, keys: Iterable[str]) -> dict[str, Call]:
        """The calls that have one of these ids, or have a descendant that has."""
        found: dict[str, Call] = {}
        for call in map(self.calls.get, keys):
            while call and call.id not in found:
                found[call.id] = call
                call = self.parent_of(call)
        return found

    def walk(self, tops: Iterable[Call], arrange: Callable[[list[Call]], Iterable[Call]] = iter) -> Iterator[Entry]:
        """Each of `tops` and then its descendants. `arrange` picks and orders a call's children."""
        levels = [iter(tops)]
        while levels:
            call = next(levels[-1], None)
            if call is None:
                levels.pop()
                continue
            yield call.id, len(levels) - 1
            if children := self.children.get(call.id):
                levels.append(iter(arrange(children)))


def start_order(calls: dict[str, Call]) -> Listing:
    forest = _Forest(calls)
    return Listing(forest.walk(forest.roots()), len(calls))


def running_first(run: Run, calls: dict[str, Call], height: int) -> Listing:
    """Running work in start order, then finished work, latest first; children lie under their parents.

    Finished children of running work move down to the finished if they would push a running call out of sight.
    Once the run is over, work that failed moves to the top if any of it would be out of sight.
    """
    forest = _Forest(calls)
    active = forest.with_ancestors(run.running)
    active_roots = sorted((call for call in active.values() if not forest.parent_of(call)), key=attrgetter("number"))

    def is_active(call: Call) -> bool:
        return call.id in active

    def finished(with_children_of_active: bool) -> Iterator[Call]:
        ended = [call for call in calls.values() if call.state != RUNNING]
        for call in sorted(ended, key=attrgetter("end_number"), reverse=True):
            parent = forest.parent_of(call)
            if not is_active(call) and (parent is None or (with_children_of_active and is_active(parent))):
                yield call

    def hides(listing: Listing, keys: Iterable[str]) -> bool:
        in_sight = {key for key, _ in listing.page(0, height)}
        return any(key in calls and key not in in_sight for key in keys)

    usual = Listing(forest.walk(chain(active_roots, finished(False))), len(calls))
    if hides(usual, run.running):
        running = forest.walk(active_roots, lambda children: filter(is_active, children))
        return Listing(chain(running, forest.walk(finished(True))), len(calls))
    failures = [key for key in run.failures if _needs_a_look(run.calls[key])] if run.over else []
    if hides(usual, failures):
        failed = forest.with_ancestors(failures)

        def failed_first(siblings: Iterable[Call]) -> list[Call]:
            return sorted(siblings, key=lambda call: call.id in failed, reverse=True)

        tops = chain(active_roots, failed_first(finished(False)))
        return Listing(forest.walk(tops, failed_first), len(calls))
    return usual


def was_retried(call: Call) -> bool:
    """Whether the call is a failed request that was tried again, and so needs no attention."""
    return call.request is not None and call.request.retried_after_s is not None


def _needs_a_look(call: Call) -> bool:
    return call.state == ERROR and not was_retried(call)
