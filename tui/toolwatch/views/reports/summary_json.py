"""What happened, as JSON for a program. docs/reference/json.md lists the keys."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from toolwatch.core.analysis.notes import Notes
from toolwatch.core.analysis.timing import TimeSplit, time_split, tool_time, wall_time
from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.group import Group
from toolwatch.core.model.run import Run
from toolwatch.values.text import plain
from toolwatch.views.reports.conversations import conversations_data
from toolwatch.views.reports.findings import findings_data
from toolwatch.views.wording import call_words

_REQUEST_USAGE = ("input_tokens", "cached_tokens", "output_tokens", "cost_usd")
_dumps = json.JSONEncoder(check_circular=False).encode


def summary_json(run: Run) -> Iterator[str]:
    """In pieces, with each call and request on a line, so that a large one is never held twice."""
    notes, tool_s, split = Notes(run, run.latest), tool_time(run, None), time_split(run, None)
    head = {
        "counts": {"done": run.done, "error": run.errors, "interrupted": run.interrupted},
        "answer": run.answer,
        "exit_code": run.exit_code,
        "error": run.error,
        "stopped_by": run.gate.stopped_by,
        "wall_s": wall_time(run, None),
        "tool_s": tool_s,
        "peak_concurrency": None if tool_s is None else run.timing.peak,
        "slowest": [call.id for call in run.slowest],
        "usage": _usage(run),
        "whole": {"tokens": not run.usage.without_tokens, "cost": run.usage.cost_is_whole},
        "time": split._asdict() if split else dict.fromkeys(TimeSplit._fields),
        "notices": run.notices,
        "console": run.console.plain_lines(),
    }
    yield _dumps(head).removesuffix("}")
    yield from _listed("requests", (_request(call, call.request) for call in run.calls.values() if call.request))
    yield from _listed("calls", (_tool_call(call, notes) for call in run.calls.values() if not call.request))
    yield from _listed("conversations", conversations_data(run))
    yield from _listed("groups", map(_group, run.held_groups.values()))
    yield from _listed("findings", findings_data(run))
    yield "}\n"


def _listed(key: str, items: Iterable[dict[str, Any]]) -> Iterator[str]:
    yield f', "{key}": ['
    for number, item in enumerate(items):
        yield (",\n" if number else "\n") + _dumps(item)
    yield "\n]"


def _usage(run: Run) -> dict[str, Any]:
    """A run that has no model requests lists only the figures that its source stated."""
    figures = {name: getattr(run.usage, name) for name in (*_REQUEST_USAGE, "duration_s")}
    figures["saved_usd"] = run.saved_usd
    always = (*_REQUEST_USAGE, "saved_usd") if run.requests else ()
    return {name: figure for name, figure in figures.items() if figure is not None or name in always}


def _group(group: Group) -> dict[str, Any]:
    return {"name": group.name, "outcome": group.outcome, "score": group.score, "cost_usd": group.usage.cost_usd}


def _request(call: Call, request: Request) -> dict[str, Any]:
    return {
        "id": call.id,
        "number": request.number,
        "model": call.name,
        "conversation": request.conversation,
        "state": call.state,
        "parent": call.parent,
        "agent": call.agent or "main",
        "group": call.group,
        "duration_s": call.duration,
        "first_token_s": request.first_token_s,
        **{name: getattr(request, name) for name in _REQUEST_USAGE},
        "cost_stated": request.cost_stated and not request.replayed,
        "unpriced": request.unpriced,
        "stop_reason": request.stop_reason,
        "truncated": request.truncated,
        "replayed": request.replayed,
        "error": call.error or (call_words.request_problem(call) if call.failed else None),
        "text": plain(request.text),
    }


def _tool_call(call: Call, notes: Notes) -> dict[str, Any]:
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
        "inferred": call.inferred,
        "group": call.group,
        "stack": call_words.stack_lines(call.stack) if call.stack else None,
    }
