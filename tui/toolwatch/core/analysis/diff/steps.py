"""Where two runs first took a different step.

A step is a tool call's name and arguments, under the same parent step. Order counts only where a run had one. Calls
of different processes, groups, conversations or parents are in different lanes, which have no order among them. Within
a lane, calls that overlapped or that one reply asked for form a batch, which has no order inside it.

The runs are walked together. Each offers the next batch of every lane, and equal steps cancel out. What is left when
nothing more cancels is where they differ.
"""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from toolwatch.core.analysis.diff.pairs import Pair
from toolwatch.core.feed.details import RUNNING
from toolwatch.core.model.call import Call
from toolwatch.core.model.run import Run
from toolwatch.values.json_data import canonical_json


class Step(NamedTuple):
    call: Call
    position: int
    """Its place among the run's tool calls, from 0."""
    action: int
    """Equal for equal names and arguments."""
    parent_path: int | None
    """For a call with no parent, that of its pair of conversations."""
    path: int
    """Equal for equal actions under equal parent paths."""


def steps_of(a: Run, b: Run, pairs: list[Pair]) -> list[list[Step]]:
    """Each run's tool calls in start order, numbered so that equal actions and paths get equal numbers."""
    numbers: dict[object, int] = {}
    steps: list[list[Step]] = []
    for side, run in enumerate((a, b)):
        roots: dict[str | None, int] = {
            own.row.totals.id: numbers.setdefault(place, len(numbers))
            for place, pair in enumerate(pairs)
            if all(pair) and (own := pair[side])
        }
        by_id: dict[str | None, Step] = {}
        for call in (call for call in run.calls.values() if not call.request):
            arguments = canonical_json({} if call.arguments is None else call.arguments)
            action = numbers.setdefault((call.name, arguments), len(numbers))
            parent_path = parent.path if (parent := by_id.get(call.parent)) else roots.get(call.conversation)
            path = numbers.setdefault((parent_path, action), len(numbers))
            by_id[call.id] = Step(call, len(by_id), action, parent_path, path)
        steps.append(list(by_id.values()))
    return steps


def first_difference(a: list[Step], b: list[Step]) -> tuple[Step | None, Step | None] | None:
    """The step that each run took there; a run that took no more has `None`."""
    left_a, left_b = _left_over(a, b)
    if left_a and (not left_b or left_a[0].position <= left_b[0].position):
        return left_a[0], _counterpart(left_a[0], left_b, b)
    return (_counterpart(left_b[0], left_a, a), left_b[0]) if left_b else None


@dataclass(slots=True)
class _StepLane:
    batches: deque[list[Step]] = field(default_factory=deque)
    on_offer: int = 0
    """How many steps of its current batch have not cancelled out."""
    last_end: float = -1
    last_request: str | None = None

    def add(self, step: Step) -> None:
        call = step.call
        overlaps = call.ends_before <= self.last_end
        if not (overlaps or (call.asked_by is not None and call.asked_by == self.last_request)):
            self.batches.append([])
        self.batches[-1].append(step)
        self.last_end = max(self.last_end, float("inf") if call.state == RUNNING else call.end_number)
        self.last_request = call.asked_by


class _Offers:
    """One run's steps that could come next. Equal steps queue by group, so that a test's step meets its own."""

    def __init__(self) -> None:
        self._by_path: dict[int, dict[str | None, deque[tuple[Step, _StepLane]]]] = {}

    def add(self, step: Step, lane: _StepLane) -> None:
        self._by_path.setdefault(step.path, {}).setdefault(step.call.group, deque()).append((step, lane))

    def take_equal(self, step: Step) -> _StepLane | None:
        if not (groups := self._by_path.get(step.path)):
            return None
        group = step.call.group
        group, queue = (group, groups.pop(group)) if group in groups else groups.popitem()
        _, lane = queue.popleft()
        if queue:
            groups[group] = queue
        return lane

    def steps(self) -> list[Step]:
        queues = (queue for groups in self._by_path.values() for queue in groups.values())
        return sorted((step for queue in queues for step, _ in queue), key=lambda step: step.position)


def _lanes(steps: list[Step]) -> list[_StepLane]:
    lanes: defaultdict[object, _StepLane] = defaultdict(_StepLane)
    for step in steps:
        lanes[step.call.origin, step.call.conversation].add(step)
    return list(lanes.values())


def _left_over(a: list[Step], b: list[Step]) -> tuple[list[Step], list[Step]]:
    offers = _Offers(), _Offers()
    ready = deque((side, lane) for side, steps in enumerate((a, b)) for lane in _lanes(steps))
    while ready:
        side, lane = ready.popleft()
        batch = lane.batches.popleft()
        lane.on_offer = len(batch)
        for step in batch:
            if (other_lane := offers[1 - side].take_equal(step)) is None:
                offers[side].add(step, lane)
                continue
            for matched_side, matched in ((1 - side, other_lane), (side, lane)):
                matched.on_offer -= 1
                if not matched.on_offer and matched.batches:
                    ready.append((matched_side, matched))
    return offers[0].steps(), offers[1].steps()


def _counterpart(step: Step, left: list[Step], whole_run: list[Step]) -> Step | None:
    """What the other run did in place of `step`: a call under the same parent, best of the same group and tool."""
    group, name = step.call.group, step.call.name
    siblings = [other for other in left if other.parent_path == step.parent_path]
    if any(other.call.group == group for other in whole_run):
        siblings = [other for other in siblings if other.call.group == group or other.call.name == name]
    return min(siblings, key=lambda other: (other.call.group != group, other.call.name != name), default=None)
