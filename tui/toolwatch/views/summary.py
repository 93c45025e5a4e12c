"""What happened, as text for the scrollback or as JSON for a program."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from toolwatch.core.compositor import DASH, INTERRUPTED
from toolwatch.core.notes import Notes
from toolwatch.core.output import StderrLine
from toolwatch.core.run import Call, Run
from toolwatch.core.text import cut_at_word, keep_ends, uncoloured
from toolwatch.core.timing import wall_time
from toolwatch.views import words

_FAILURES_SHOWN = 10
_LAST_LINES = 5
_SLOWEST_SHOWN = 3
_WIDTH = 200
_INDENT = "    "


def printed_lines(run: Run, stderr_only: bool) -> list[str]:
    """What the program itself wrote, for a view that had kept it off the scrollback."""
    lines = [uncoloured(line) for line in run.console if not stderr_only or isinstance(line, StderrLine)]
    if run.console.dropped and lines:
        lines.insert(0, f"({words.counted(run.console.dropped, 'earlier line')} not held; --record keeps them all)")
    return lines


def summary_lines(run: Run, *, every_call: bool = False, notices: bool = True) -> Iterator[str]:
    notes = Notes(run, run.latest)
    state, ending = words.ending(run) if run.over else (INTERRUPTED, "So far")
    title = f"{run.title}: " if run.title else ""
    yield f"{words.STATE_GLYPHS[state]} {title}{' · '.join([ending, *words.counts(run).values()])}"
    if figures := words.totals(run, run.latest):
        yield "  " + " · ".join(f"{label} {value}" for label, value in figures)
    if len(run.slowest) > 1:
        slowest = (f"{_label(call)} {words.duration(call.duration)}" for call in run.slowest[:_SLOWEST_SHOWN])
        yield "  slowest: " + " · ".join(slowest)
    yield from (f"  {limit}" for limit in words.limits_reached(run))
    if not run.total and not run.error:
        yield from ("", "No tool calls were seen.", *words.NO_CALLS)
    if every_call and run.calls:
        yield ""
        yield from ("  " * len(run.ancestors(call)) + _call_line(run, call, notes) for call in run.calls.values())
    yield from _failures(run, notes, None if every_call else _FAILURES_SHOWN)
    if run.error:
        yield from ("", *(run.traceback or run.error).rstrip().split("\n"))
    if answer := run.answer:
        yield from ("", "Answer:", *answer.split("\n"))
    if notices and run.notices:
        yield from ("", *(f"toolwatch: {notice}" for notice in run.notices))


def summary_json(run: Run) -> Iterator[str]:
    """In pieces, a call a line, so that a large one is never held twice."""
    notes, dumps = Notes(run, run.latest), json.JSONEncoder(check_circular=False).encode
    timed = run.timing.since is not None
    head = {
        "counts": {"done": run.done, "error": run.errors, "interrupted": run.interrupted},
        "answer": run.answer,
        "exit_code": run.exit_code,
        "error": run.error,
        "wall_s": wall_time(run, None),
        "tool_s": run.timing.tool_s if timed else None,
        "peak_concurrency": run.timing.peak if timed else None,
        "slowest": [call.id for call in run.slowest],
        "usage": {
            name: int(value) if name.endswith("tokens") else value
            for name, value in run.usage._asdict().items()
            if value and "without" not in name
        },
        "notices": run.notices,
        "console": run.console.plain_lines(),
    }
    yield dumps(head).removesuffix("}") + ', "calls": ['
    for call in run.calls.values():
        yield (",\n" if call.number else "\n") + dumps(_call_data(call, notes))
    yield "\n]}\n"


def _call_data(call: Call, notes: Notes) -> dict[str, Any]:
    return {
        "id": call.id,
        "name": call.name,
        "state": call.state,
        "parent": call.parent,
        "agent": call.agent or "main",
        "arguments": {} if call.arguments is None else call.arguments,
        "progress": call.fraction,
        "duration_s": call.duration,
        "result": call.result,
        "error": call.error,
        "output": call.output.plain_lines(),
        "notes": notes.on(call),
    }


def _failures(run: Run, notes: Notes, most: int | None) -> Iterator[str]:
    """Errors before interruptions, which are only their consequence."""
    failed = sorted((run.calls[key] for key in run.failures), key=lambda call: call.state == INTERRUPTED)
    for call in islice(failed, most):
        last = call.output.plain_lines(last=_LAST_LINES)
        if call.error and call.error.strip() not in call.detail[: _WIDTH // 2]:
            last += call.error.strip().split("\n")[-_LAST_LINES:]
        if last or most is not None:  # With every call listed, a failure is repeated only to say more.
            yield from ("", _call_line(run, call, notes), *(_INDENT + keep_ends(line, 2 * _WIDTH) for line in last))
    if most is not None and (more := run.errors + run.interrupted - min(len(failed), most)):
        yield from ("", f"… and {more:,} more that did not succeed")


def _call_line(run: Run, call: Call, notes: Notes) -> str:
    detail = cut_at_word(words.request_detail(call), _WIDTH)
    asides = ", ".join(filter(None, [words.duration(call.duration), *notes.on(call)]))
    return (
        f"{words.STATE_GLYPHS[call.state]} {_label(call)}{DASH + detail if detail else ''}{asides and f'  ({asides})'}"
    )


def _label(call: Call) -> str:
    return f"{cut_at_word(call.name, 60)} {cut_at_word(words.telling_argument(call), 40)}".rstrip()
