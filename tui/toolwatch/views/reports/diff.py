"""A comparison of two runs, as text for a person or as JSON for a program."""

import json
import os
from collections.abc import Iterator
from typing import Any

from toolwatch.core.analysis.diff.changes import ContentChange
from toolwatch.core.analysis.diff.comparison import Branch, Comparison, Difference
from toolwatch.core.analysis.timing import wall_time
from toolwatch.core.feed.compositor import DASH
from toolwatch.core.model.call import Call
from toolwatch.core.model.group import Group
from toolwatch.core.model.run import Run
from toolwatch.core.model.statistics import Statistics
from toolwatch.values.text import cut_at_word, one_line
from toolwatch.views.reports.diff_changes import change_lines, group_lines
from toolwatch.views.reports.diff_tables import table
from toolwatch.views.reports.wrapping import wrapped
from toolwatch.views.wording import call_words, run_words, words

_OUTCOMES_SHOWN = 20
_WIDTH = 100
_VALUE_CHARS = 70


def diff_lines(comparison: Comparison, name_a: str, name_b: str, width: int | None = None) -> Iterator[str]:
    """`width` is the terminal's, if the lines go to a terminal."""
    yield from wrapped(_lines_above_tables(comparison, name_a, name_b), width)
    yield from table("By tool", "calls", comparison.tools, width)
    yield from table("By model", "requests", comparison.models, width)


def _lines_above_tables(comparison: Comparison, name_a: str, name_b: str) -> Iterator[str]:
    yield from _heading("A", name_a, comparison.a)
    yield from _heading("B", name_b, comparison.b)
    yield ""
    for section in (change_lines(comparison), group_lines(comparison)):
        if lines := list(section):
            yield from (*lines, "")
    if comparison.first_difference:
        yield from _difference(comparison.first_difference, comparison)
    elif comparison.partly_compared:
        calls = words.counted(comparison.partly_compared, "call")
        yield f"The steps look the same, but in {calls} the arguments or the result were too large to compare whole."
    elif comparison.a.total:
        yield f"The same steps: both runs made the same {words.counted(comparison.a.total, 'tool call')}."
    else:
        yield "Neither run made a tool call."
    if comparison.changed_outcomes:
        yield from ("", f"Outcome changed in {words.counted(len(comparison.changed_outcomes), 'call')}")
        yield from _outcomes(comparison)


def diff_json(comparison: Comparison) -> str:
    difference = comparison.first_difference
    data = {
        "differs": comparison.differs,
        "changes": [_change_data(change) for change in comparison.changes],
        "groups": [{"name": a.name, "a": _group_data(a), "b": _group_data(b)} for a, b in comparison.changed_groups],
        "first_difference": difference and {"a": _step_data(difference.a), "b": _step_data(difference.b)},
        "partly_compared": comparison.partly_compared,
        "tools": {a.name: {"a": _tool_data(a), "b": _tool_data(b)} for a, b in comparison.tools},
    }
    return json.dumps(data) + "\n"


def _change_data(change: ContentChange) -> dict[str, Any]:
    place = {"name": change.name or None, "task": change.task or None, "times": change.times}
    return {"kind": change.kind, "a": change.a, "b": change.b, **place}


def _group_data(group: Group) -> dict[str, Any]:
    return {"outcome": group.outcome, "score": group.score}


def _step_data(branch: Branch) -> dict[str, Any] | None:
    if branch.step is None:
        return None
    call = branch.step.call
    return {"name": call.name, "arguments": {} if call.arguments is None else call.arguments}


def _tool_data(figures: Statistics) -> dict[str, Any]:
    return {"calls": figures.calls, "failed": figures.failures, "time_s": figures.total_s if figures.calls else 0.0}


def _heading(label: str, name: str, run: Run) -> Iterator[str]:
    state, ending = run_words.ending(run)
    title = "" if run.title in ("", os.path.basename(name)) else f" ({run.title})"
    facts = [
        ending,
        run_words.group_counts(run),
        *run_words.counts(run).values(),
        words.duration(wall_time(run, None)),
        run_words.usage_brief(run.usage),
        f"{words.counted(run.replayed_requests, 'request')} replayed at no cost" if run.replayed_requests else "",
    ]
    yield f"{label}  {one_line(name)}{title}"
    yield f"   {words.STATE_GLYPHS[state]} {' · '.join(filter(None, facts))}"


def _difference(difference: Difference, comparison: Comparison) -> Iterator[str]:
    a, b = difference.a.step, difference.b.step
    places = {label: step.position + 1 for label, step in (("A", a), ("B", b)) if step}
    place = " and ".join(f"call {number:,} of {label}" for label, number in places.items())
    if a and b and a.position == b.position:
        place = f"call {a.position + 1:,}"
    group = call_words.group(comparison.a, a.call) if a else call_words.group(comparison.b, b.call) if b else ""
    under = f", under {_label(difference.parent)}" if difference.parent else ""
    yield f"First difference: {place}{group and f', in {group}'}{under}"
    yield from (f"     {_line(call)}" for call in difference.before)
    for label, branch in (("A", difference.a), ("B", difference.b)):
        yield f"  {label}▶ {_line(branch.step.call) if branch.step else 'no more calls'}"
        yield from (f"  {label}  {_line(call)}" for call in branch.after)
    if a and b and a.call.name == b.call.name:
        yield from _changed_arguments(a.call.arguments, b.call.arguments)


def _changed_arguments(a: object, b: object) -> Iterator[str]:
    """A call's line has room for one argument, which need not be the one that differs."""
    in_a, in_b = (value if isinstance(value, dict) else {"arguments": value} if value else {} for value in (a, b))
    for name in in_a | in_b:
        texts = [
            json.dumps(side[name], ensure_ascii=False, sort_keys=True) if name in side else "" for side in (in_a, in_b)
        ]
        if texts[0] == texts[1]:
            continue
        skip = _common_length(*texts) - _VALUE_CHARS // 3 if max(map(len, texts)) > _VALUE_CHARS else 0
        yield f"  {cut_at_word(one_line(name), _VALUE_CHARS)} differs:"
        for label, text in zip("AB", texts, strict=True):
            shown = f"…{text[skip:]}" if skip > 0 else text
            yield f"    {label}  {cut_at_word(one_line(shown[: 2 * _VALUE_CHARS]), _VALUE_CHARS) or 'not given'}"


def _common_length(a: str, b: str) -> int:
    return next((at for at, pair in enumerate(zip(a, b, strict=False)) if pair[0] != pair[1]), min(len(a), len(b)))


def _outcomes(comparison: Comparison) -> Iterator[str]:
    """New failures come first: they are what the person is looking for."""
    pairs = sorted(comparison.changed_outcomes, key=lambda pair: pair[0].failed)
    for a, b in pairs[:_OUTCOMES_SHOWN]:
        group = call_words.group(comparison.b, b)
        yield f"  {_label(b)}{group and f'  (in {group})'}"
        for label, call in (("A", a), ("B", b)):
            yield f"    {label}  {words.STATE_GLYPHS[call.state]} {cut_at_word(call.detail, _WIDTH) or call.state}"
    if len(pairs) > _OUTCOMES_SHOWN:
        yield f"  … and {len(pairs) - _OUTCOMES_SHOWN:,} more"


def _label(call: Call) -> str:
    return f"{cut_at_word(call.name, 60)} {cut_at_word(call_words.telling_argument(call), 50)}".rstrip()


def _line(call: Call) -> str:
    return cut_at_word(f"{words.STATE_GLYPHS[call.state]} {_label(call)}{call.detail and DASH + call.detail}", _WIDTH)
