"""What changed between two runs."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from toolwatch.core.analysis.diff.changes import ContentChange, content_changes
from toolwatch.core.analysis.diff.pairs import pair_conversations
from toolwatch.core.analysis.diff.steps import Step, first_difference, steps_of
from toolwatch.core.model.call import Call
from toolwatch.core.model.group import FAILED, Group
from toolwatch.core.model.run import Run
from toolwatch.core.model.statistics import Statistics
from toolwatch.values.json_data import was_cut

_CALLS_BEFORE = 3
_CALLS_AFTER = 2


class Branch(NamedTuple):
    """One run's side of the first difference."""

    step: Step | None
    """`None` if it made no more calls there."""
    after: list[Call]


class Difference(NamedTuple):
    before: list[Call]
    """The calls that led up to it."""
    parent: Call | None
    a: Branch
    b: Branch


class Change(NamedTuple):
    """One tool's or one model's figures in each run."""

    a: Statistics
    b: Statistics


class Comparison(NamedTuple):
    a: Run
    b: Run
    changes: list[ContentChange]
    changed_groups: list[tuple[Group, Group]]
    """Tests or samples with another outcome or score. One that only one run has counts if it failed."""
    first_difference: Difference | None
    partly_compared: int
    """How many calls have arguments or a result that were cut, so that a difference in them may be unseen."""
    changed_outcomes: list[tuple[Call, Call]]
    """Calls with the same name and arguments that ended differently."""
    tools: list[Change]
    """The largest change in time first."""
    models: list[Change]
    """The largest change in cost first, or else in tokens."""

    @property
    def ended_differently(self) -> bool:
        a, b = ((run.ending.is_bad, run.exit_code or 0) for run in (self.a, self.b))
        return a != b

    @property
    def differs(self) -> bool:
        """Time, tokens and cost do not count."""
        found = (self.changes, self.changed_groups, self.first_difference, self.changed_outcomes)
        return any(found) or self.ended_differently


def compare(a: Run, b: Run) -> Comparison:
    """The runs must hold all their calls. The work grows in step with their number."""
    pairs = pair_conversations(a, b)
    steps_a, steps_b = steps_of(a, b, pairs)
    difference = None
    if found := first_difference(steps_a, steps_b):
        run, steps, step = (a, steps_a, found[0]) if found[0] else (b, steps_b, found[1])
        assert step
        before = _neighbours(step, steps[: step.position])[-_CALLS_BEFORE:]
        parent = run.calls.get(step.call.parent or "")
        difference = Difference(before, parent, _branch(found[0], steps_a), _branch(found[1], steps_b))
    return Comparison(
        a,
        b,
        content_changes(a, b, pairs, (steps_a, steps_b)),
        _changed_groups(a, b),
        difference,
        max(sum(was_cut([step.call.arguments, step.call.result]) for step in steps) for steps in (steps_a, steps_b)),
        _changed_outcomes(steps_a, steps_b),
        _changes(a.by_tool(), b.by_tool(), (_seconds, _cost, _tokens, _calls)),
        _changes(a.by_model(), b.by_model(), (_cost, _tokens, _seconds, _calls)),
    )


def _changed_groups(a: Run, b: Run) -> list[tuple[Group, Group]]:
    changed = []
    for name in a.held_groups | b.held_groups:
        old, new = (run.held_groups.get(name, Group(name)) for run in (a, b))
        comparable = (name in a.held_groups and name in b.held_groups) or FAILED in (old.outcome, new.outcome)
        if comparable and (old.outcome, old.score) != (new.outcome, new.score):
            changed.append((old, new))
    return changed


def _branch(step: Step | None, steps: list[Step]) -> Branch:
    return Branch(step, _neighbours(step, steps[step.position + 1 :])[:_CALLS_AFTER] if step else [])


def _neighbours(step: Step, among: list[Step]) -> list[Call]:
    def place(call: Call) -> Hashable:
        return call.parent, call.group, call.conversation

    return [other.call for other in among if place(other.call) == place(step.call)]


def _changed_outcomes(a: list[Step], b: list[Step]) -> list[tuple[Call, Call]]:
    """Calls are paired within their group and parent where they can be, and otherwise wherever they are."""
    pairs: list[tuple[Step, Step]] = []
    keys: tuple[Callable[[Step], Hashable], ...] = (lambda step: (step.call.group, step.path), lambda step: step.action)
    for key in keys:
        alike: defaultdict[Hashable, tuple[list[Step], list[Step]]] = defaultdict(lambda: ([], []))
        for side, steps in enumerate((a, b)):
            for step in steps:
                alike[key(step)][side].append(step)
        a, b = [], []
        for in_a, in_b in alike.values():
            pairs += _differing_pairs(in_a, in_b)
            a += in_a[len(in_b) :]
            b += in_b[len(in_a) :]
    return [(first.call, second.call) for first, second in sorted(pairs, key=lambda pair: pair[0].position)]


def _differing_pairs(a: list[Step], b: list[Step]) -> Iterator[tuple[Step, Step]]:
    """Equal calls are paired in order. A failure that only moved from one of them to another is no change."""
    differing: defaultdict[tuple[str, str], deque[tuple[Step, Step]]] = defaultdict(deque)
    for first, second in zip(a, b, strict=False):
        states = first.call.state, second.call.state
        if opposite := differing[states[1], states[0]]:
            opposite.popleft()
        elif states[0] != states[1]:
            differing[states].append((first, second))
    return (pair for pairs in differing.values() for pair in pairs)


def _changes(
    a: list[Statistics], b: list[Statistics], order: tuple[Callable[[Statistics], float], ...]
) -> list[Change]:
    in_a, in_b = ({figures.name: figures for figures in side} for side in (a, b))
    changes = [Change(in_a.get(name, Statistics(name)), in_b.get(name, Statistics(name))) for name in in_a | in_b]
    return sorted(changes, key=lambda change: [-abs(figure(change.b) - figure(change.a)) for figure in order])


def _seconds(figures: Statistics) -> float:
    return figures.total_s or 0.0


def _cost(figures: Statistics) -> float:
    return figures.usage.cost_usd or 0.0


def _tokens(figures: Statistics) -> float:
    return (figures.usage.input_tokens or 0) + (figures.usage.output_tokens or 0)


def _calls(figures: Statistics) -> float:
    return figures.calls
