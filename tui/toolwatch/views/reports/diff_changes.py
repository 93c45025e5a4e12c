"""What was changed between two runs and what came of it, as short diffs of words."""

from collections.abc import Hashable, Iterator
from typing import Any

from toolwatch.core.analysis.diff.changes import KINDS, ContentChange, merged
from toolwatch.core.analysis.diff.comparison import Comparison
from toolwatch.core.model.group import FAILED, Group
from toolwatch.values.json_data import canonical_json
from toolwatch.values.text import cut_at_word, keep_ends, one_line
from toolwatch.values.word_diff import ADDED, REMOVED, SAME, Piece, marked, word_diff
from toolwatch.views.wording import call_words, words

_TITLES = dict(zip(KINDS, ("Model", "System prompt", "Tool", "Setting", "Prompt", "Result of", "Answer"), strict=True))
_SHOWN_OF_A_KIND = 5
_GROUPS_SHOWN = 20
_TASK_CHARS = 60
_VALUE_CHARS = 160


def change_lines(comparison: Comparison) -> Iterator[str]:
    """The same edit in many texts, as in a template, is shown once."""
    several = max(len(comparison.a.conversations), len(comparison.b.conversations)) > 1
    listed_below = {call.id for _, call in comparison.changed_outcomes}
    for kind in KINDS:
        changes = [it for it in comparison.changes if it.kind == kind and not (it.call and it.call.id in listed_below)]
        changes = merged(changes, _edit)
        for change in changes[:_SHOWN_OF_A_KIND]:
            yield from (_heading(change, several), f"  {marked(_pieces(change))}")
        if (more := len(changes) - _SHOWN_OF_A_KIND) > 0:
            yield f"  … and {words.counted(more, 'more change')} of this kind; --json lists them all"


def group_lines(comparison: Comparison) -> Iterator[str]:
    """New failures come first."""
    changed = sorted(comparison.changed_groups, key=lambda pair: pair[1].outcome != FAILED)
    kind = (comparison.b if comparison.b.group_outcomes else comparison.a).group_kind
    if changed:
        yield f"Outcome changed in {words.counted(len(changed), kind)}"
    for a, b in changed[:_GROUPS_SHOWN]:
        reason = f" ({cut_at_word(b.error, _TASK_CHARS)})" if b.error else ""
        yield f"  {keep_ends(b.name, _VALUE_CHARS)}: {_outcome(a)} → {_outcome(b)}{reason}"
    if len(changed) > _GROUPS_SHOWN:
        yield f"  … and {len(changed) - _GROUPS_SHOWN:,} more"


def _outcome(group: Group) -> str:
    return (group.outcome or "no outcome") + ("" if group.score is None else f" with score {group.score:g}")


def _heading(change: ContentChange, several: bool) -> str:
    call = change.call
    is_tool_call = call is not None and call.request is None
    name = call_words.label(call) if call and is_tool_call else cut_at_word(one_line(change.name), _TASK_CHARS)
    places = [f"{_TITLES[change.kind]} {name}".rstrip()]
    if change.a is None or change.b is None:
        places.append("only in B" if change.a is None else "only in A")
    if call and call.request and change.kind != "answer":
        places.append(f"from request {call.request.number:,}")
    if several and change.task:
        places.append(f'in "{keep_ends(one_line(change.task), _TASK_CHARS)}"')
    more = words.counted(change.times - 1, "more call" if is_tool_call else "more conversation")
    return ", ".join(places) + (f" and {more}" if change.times > 1 else "")


def _edit(change: ContentChange) -> Hashable:
    return change.name, *(piece for piece in _pieces(change) if piece.kind != SAME)


def _pieces(change: ContentChange) -> list[Piece]:
    a, b = (_text(side[change.name] if side and change.kind == "settings" else side) for side in (change.a, change.b))
    if change.kind == "model" or not (a and b):  # A name is one word, whatever hyphens it has.
        sides = ((REMOVED, a), (ADDED, b))
        return [Piece(kind, keep_ends(one_line(text), _VALUE_CHARS)) for kind, text in sides if text]
    return word_diff(a, b) if a != b else word_diff(canonical_json(change.a), canonical_json(change.b))


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else canonical_json(value)
