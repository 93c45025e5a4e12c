"""How every view words one tool call or model request. All of it is plain text."""

import json
from itertools import groupby
from pathlib import PurePath
from typing import Any

from toolwatch.core.feed.details import DONE, RUNNING
from toolwatch.core.model.call import THINKING, WAITING, WRITING, WRITING_CALL, Call, Request, Stack
from toolwatch.core.model.run import Run
from toolwatch.values.json_data import MASK, as_text
from toolwatch.values.text import cut_at_word, one_line
from toolwatch.values.tracebacks import entries_of
from toolwatch.views.wording.gate_words import replay_mark
from toolwatch.views.wording.words import cost, counted, duration, tokens

REQUEST_GLYPH = "◆"
"""Stands before a model's name, to tell a request from a tool call."""
_PHASES = {WAITING: "waiting for the first token", THINKING: "thinking", WRITING: "writing"}
_EXCERPT_CHARS = 200
_TELLING = ("command", "cmd", "query", "pattern", "url", "file_path", "path", "file", "filename", "description", "name")
_RANKS = {name: rank for rank, name in enumerate(_TELLING)}


def group(run: Run, call: Call) -> str:
    """Nothing where the run has only one group."""
    return (call.group or "") if len(run.groups) > 1 else ""


def telling_argument(call: Call) -> str:
    """The one argument that best tells this call from its siblings."""
    arguments = call.arguments
    if isinstance(arguments, dict):
        arguments = _most_telling(arguments)
    return "" if arguments is None else one_line(as_text(arguments)[:200])


def marked_name(call: Call) -> str:
    """`scan`, or `#3 ◆ gpt-5`"""
    return f"#{call.request.number} {REQUEST_GLYPH} {call.name}" if call.request else call.name


def label(call: Call) -> str:
    """`scan north`"""
    return f"{cut_at_word(marked_name(call), 60)} {cut_at_word(telling_argument(call), 40)}".rstrip()


def signature(call: Call) -> str:
    """`scan(shelf="north")`"""
    if isinstance(call.arguments, dict):
        inside = ", ".join(f"{name}={_literal(value)}" for name, value in call.arguments.items())
    else:
        inside = "" if call.arguments is None else _literal(call.arguments)
    return one_line(f"{call.name}({inside})")


def phase(call: Call) -> str:
    """What a running request is doing."""
    request = call.request
    if request is None:
        return ""
    if request.phase == WRITING_CALL:
        return f"writing a call to {request.writing_call}"
    return _PHASES[request.phase] if request.stream or request.phase != WAITING else "waiting for the reply"


def request_detail(call: Call) -> str:
    """A request's one line: its phase and latest words, what it answered, or its error and the wait that followed."""
    request = call.request
    if request is None:
        return call.detail
    if call.state == RUNNING:
        if request.phase == WRITING and (latest := one_line(request.streamed_text.tail(_EXCERPT_CHARS // 4))):
            return f'writing "{"…" if request.streamed_text.written > _EXCERPT_CHARS // 4 else ""}{latest}"'
        return phase(call)
    if request.retried_after_s is not None:
        return f"{cut_at_word(request_problem(call), 60)}; tried again after {duration(request.retried_after_s)}"
    if call.state == DONE and not request.asked:
        opening = cut_at_word(one_line(request.streamed_text.head(2 * _EXCERPT_CHARS)), _EXCERPT_CHARS)
        return f'"{opening}"' if opening else outcome(call)
    return outcome(call)


def outcome(call: Call) -> str:
    """How a call or a request ended. A model's text is left out, for a view that goes on to print the answer."""
    request = call.request
    if request is None:
        return call.detail
    if call.failed:
        if request.retry_after_s is None:
            return request_problem(call)
        return f"{cut_at_word(request_problem(call), 60)}; asked to wait {duration(request.retry_after_s)}"
    if request.asked:
        return cut_at_word(f"asks for {', '.join(asked.name for asked in request.asked)}", _EXCERPT_CHARS)
    if request.unreadable:
        return f"status {request.status}; the reply could not be read" if request.status else "unreadable reply"
    return "answered" if request.streamed_text.written else ""


def request_problem(call: Call) -> str:
    """`429 Rate limit reached`"""
    if call.request and (call.request.refused or call.request.withdrawn):
        return f"not sent{call.detail and ': '}{call.detail.removeprefix('toolwatch: ')}"
    status = call.request.status if call.request else None
    code = str(status) if status and status >= 400 else ""
    return call.detail if code in call.detail[:20] else f"{code} {call.detail}".rstrip()


def request_usage(call: Call) -> str:
    """`11.9k in · 80 out · ~$0.0042`, leaving out what is unknown."""
    request = call.request
    if request is None:
        return ""
    sent, received = tokens(request.input_tokens), tokens(request.output_tokens)
    return " · ".join(filter(None, [sent and f"{sent} in", received and f"{received} out", request_cost(request)]))


def request_cost(request: Request) -> str:
    """A replayed request has its mark where the cost would be."""
    return replay_mark(request) or cost(request.cost_usd, request.cost_stated, whole=request.unpriced is None)


def stack_lines(stack: Stack, *, fold_libraries: bool = False) -> list[str]:
    """A line for each frame, outermost first. Folding keeps the user's frames and the innermost one."""
    if not stack.frames:
        return [f"no stack: {stack.unavailable or 'none could be taken'}"]
    lines, folded = [], 0
    for frame in stack.frames:
        if fold_libraries and not frame.user and frame is not stack.frames[-1]:
            folded += 1
            continue
        if folded:
            lines.append(f"… {counted(folded, 'library frame')}")
            folded = 0
        place = frame.file if frame.line is None else f"{frame.file}:{frame.line}"
        lines.append(f"{place} in {frame.function}{frame.source and ': '}{frame.source}")
    return lines


def folded_traceback(traceback: str) -> str:
    """Each stretch of library frames becomes one line. With no frame of the user's, nothing is folded."""
    entries = list(entries_of(traceback))
    if all(entry.in_library for entry in entries if entry.frame):
        return traceback
    lines = []
    for in_library, stretch in groupby(entries, key=lambda entry: entry.in_library):
        *outer, innermost = stretch
        if in_library and (frame := innermost.frame):
            place = f"{short_path(frame['file'])}:{frame['line']} in {frame['function']}"
            lines.append(frame["indent"] + folded_frames(place, len(outer)))
        else:
            lines += (line for entry in (*outer, innermost) for line in entry.lines)
    return "\n".join(lines)


def folded_frames(innermost: str, others: int) -> str:
    return f"… {innermost} and {counted(others, 'more library frame')}" if others else f"… {innermost}"


def short_path(file: str) -> str:
    return "/".join(PurePath(file).parts[1:][-2:]) if PurePath(file).is_absolute() else file


def _most_telling(arguments: dict[str, Any]) -> Any:
    """The value with the best name in `_TELLING`, or else the first text, or else the first of any type."""
    best, best_rank = None, len(_TELLING) + 2
    for name, value in arguments.items():
        rank = _RANKS.get(name, len(_TELLING) + (not isinstance(value, str)))
        if rank < best_rank and value not in (MASK, None, ""):
            best, best_rank = value, rank
    return best


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
