"""What a person changed between two runs, and what came of it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from toolwatch.core.analysis.diff.pairs import Pair, Transcript
from toolwatch.core.analysis.diff.prompts import PromptReader, Said
from toolwatch.core.analysis.diff.steps import Step
from toolwatch.core.feed.details import DONE, RUNNING
from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.last_turn import after_last_turn
from toolwatch.core.model.run import Run
from toolwatch.values.json_data import canonical_json

KINDS = ("model", "system", "tools", "settings", "prompt", "result", "answer")
"""Causes come before their effects."""


class ContentChange(NamedTuple):
    kind: str
    a: Any
    """JSON data. It is `None` where that run has no such thing."""
    b: Any
    name: str = ""
    """That of the tool or the setting."""
    call: Call | None = None
    """The request or tool call where it first appears: in B, if B has one."""
    task: str = ""
    """That of the conversation where it first appears."""
    times: int = 1
    """How many conversations have it, or for a result, how many calls."""


def content_changes(a: Run, b: Run, pairs: list[Pair], steps: tuple[list[Step], list[Step]]) -> list[ContentChange]:
    """Each change once, in the order of `KINDS`."""
    found = list(_results(*steps, pairs))
    explained = {change.call.conversation for change in found if change.call}
    prompts = PromptReader(a), PromptReader(b)
    for in_a, in_b in pairs:
        if in_a and in_b:
            changes = [*_setups(in_a, in_b), *_prompts(prompts[0].texts(in_a), prompts[1].texts(in_b), in_b)]
            if in_b.row.totals.id not in explained:
                changes += _sent_results(in_a, in_b)
            changes += _answers(in_a, in_b)
            distinct = {_identity(change): change for change in reversed(changes)}
            found += (change._replace(task=in_b.row.task) for change in reversed(distinct.values()))
        else:
            found.append(ContentChange("prompt", in_a and in_a.row.task, in_b and in_b.row.task))
    if not any(in_a and in_b for in_a, in_b in pairs) and a.answer != b.answer:
        found.append(ContentChange("answer", a.answer, b.answer))
    return sorted(merged(found, _identity), key=lambda change: KINDS.index(change.kind))


def merged(changes: Iterable[ContentChange], key: Callable[[ContentChange], Hashable]) -> list[ContentChange]:
    """The first change of each key, with the `times` of them all."""
    first: dict[Hashable, ContentChange] = {}
    for change in changes:
        earlier = first.get(identity := key(change))
        first[identity] = earlier._replace(times=earlier.times + change.times) if earlier else change
    return list(first.values())


def _identity(change: ContentChange) -> Hashable:
    """Equal changes are merged, except answers: two cases that both went from "yes" to "no" are listed apart."""
    own = change.call.id if change.call and change.kind == "answer" else None
    return change.kind, change.name, own, canonical_json([change.a, change.b])


def _setups(a: Transcript, b: Transcript) -> Iterator[ContentChange]:
    for old, new, call in _differing(a, b, lambda call, _: call.name):
        yield ContentChange("model", old, new, call=call)
    for old, new, call in _differing(a, b, lambda _, request: request.system):
        yield ContentChange("system", old, new, call=call)
    for old, new, call in _differing(a, b, lambda _, request: request.tools):
        old, new = ({tool["name"]: tool for tool in tools} for tools in (old, new))
        for name in _differing_names(old, new):
            yield ContentChange("tools", old.get(name), new.get(name), name, call)
    for old, new, call in _differing(a, b, lambda _, request: request.settings):
        if old is not None and new is not None:  # Transcripts and older recordings do not hold the settings.
            for name in _differing_names(old, new):
                values = ({name: side[name]} if name in side else None for side in (old, new))
                yield ContentChange("settings", next(values), next(values), name, call)


def _differing_names(a: dict[str, Any], b: dict[str, Any]) -> list[str]:
    return [name for name in a | b if a.get(name) != b.get(name)]


def _differing(a: Transcript, b: Transcript, read: Callable[[Call, Request], Any]) -> Iterator[tuple[Any, Any, Call]]:
    """The values that only one side has, each with what the other had instead.

    Order is ignored, so handing over to another agent one request later does not count as a change.
    """
    values = [[read(*request) for request in side.sent] for side in (a, b)]
    first_at: list[dict[str, int]] = [{}, {}]
    for side, places in zip(values, first_at, strict=True):
        for at, value in enumerate(side):
            if not at or value != side[at - 1]:
                places.setdefault(canonical_json(value), at)
    only_a = [at for key, at in first_at[0].items() if key not in first_at[1]]
    only_b = [at for key, at in first_at[1].items() if key not in first_at[0]]
    for at_a, at_b in zip_longest(only_a, only_b):
        at_a, at_b = at_b if at_a is None else at_a, at_a if at_b is None else at_b
        if at_a < len(values[0]) and at_b < len(values[1]):  # One run may simply have gone on for longer.
            yield values[0][at_a], values[1][at_b], b.requests[at_b]


def _prompts(a: list[Said], b: list[Said], transcript: Transcript) -> Iterator[ContentChange]:
    only_a, only_b = _without_shared(a, b, lambda said: said[0])
    for old, new in zip_longest(only_a, only_b):
        yield ContentChange("prompt", old and old[0], new and new[0], call=new[1] if new else None)
    if not (only_a or only_b) and (texts := [[text for text, _ in side] for side in (a, b)])[0] != texts[1]:
        yield ContentChange("prompt", "\n".join(texts[0]), "\n".join(texts[1]), call=transcript.requests[0])


def _without_shared(a: list[Any], b: list[Any], key: Callable[[Any], Hashable]) -> tuple[list[Any], list[Any]]:
    def unmatched(items: list[Any], others: list[Any]) -> Iterator[Any]:
        spare = Counter(map(key, others))
        for item in items:
            spare[identity := key(item)] -= 1
            if spare[identity] < 0:
                yield item

    return list(unmatched(a, b)), list(unmatched(b, a))


def _results(a: list[Step], b: list[Step], pairs: list[Pair]) -> Iterator[ContentChange]:
    """The same call, in the same place, with another result. With other arguments, it is another step."""
    tasks: dict[str | None, str] = {in_b.row.totals.id: in_b.row.task for _, in_b in pairs if in_b}
    alike: defaultdict[Hashable, tuple[list[Call], list[Call]]] = defaultdict(lambda: ([], []))
    for side, steps in enumerate((a, b)):
        several_groups = len({step.call.group for step in steps}) > 1
        for call, path in ((step.call, step.path) for step in steps if step.call.state != RUNNING):
            alike[path, call.group if several_groups and not call.conversation else None][side].append(call)
    for in_a, in_b in alike.values():
        for old, new in zip(*_without_shared(in_a, in_b, lambda call: canonical_json(_result(call))), strict=False):
            yield ContentChange("result", _result(old), _result(new), new.name, new, tasks.get(new.conversation, ""))


def _result(call: Call) -> Any:
    return call.result if call.state == DONE else call.error or call.result


def _sent_results(a: Transcript, b: Transcript) -> Iterator[ContentChange]:
    """The tools returned the same, but the program may have passed it on to the model in other words."""
    for (_, old), (call, new) in zip(*(_first_attempts(side) for side in (a, b)), strict=False):
        if _asked_for(old) != _asked_for(new):
            return
        sent = (
            [part for it in after_last_turn(side.messages) for part in it["parts"] if part["type"] == "tool_result"]
            for side in (old, new)
        )
        only = _without_shared(next(sent), next(sent), lambda part: canonical_json(part.get("result")))
        for first, second in zip(*only, strict=False):
            yield ContentChange("result", first.get("result"), second.get("result"), second.get("name") or "", call)


def _first_attempts(transcript: Transcript) -> list[tuple[Call, Request]]:
    return [(call, request) for call, request in transcript.sent if request.attempt == 1]


def _asked_for(request: Request) -> list[str]:
    parts = (part for message in request.messages for part in message["parts"] if part["type"] == "tool_call")
    return sorted(canonical_json([part.get("name"), part.get("arguments")]) for part in parts)


def _answers(a: Transcript, b: Transcript) -> Iterator[ContentChange]:
    """The last answers, or if those are the same, the first that differ."""
    if (old := a.row.answer) != (new := b.row.answer):
        yield ContentChange("answer", old, new, call=b.requests[-1])
        return
    replies = (
        [(request.text.strip(), call) for call, request in side.sent if call.state == DONE and not request.asked]
        for side in (a, b)
    )
    for (old, _), (new, call) in zip(*replies, strict=False):
        if old != new:
            yield ContentChange("answer", old, new, call=call)
            return
