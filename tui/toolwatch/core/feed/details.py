"""The one line that says how a call is doing. The feed and the tree of calls both take it from the checked event."""

import re
from typing import NamedTuple

from toolwatch.core.feed.command_results import outputs_in, telling_line
from toolwatch.core.feed.failures import failure_in, unwrapped
from toolwatch.core.model.output import Output
from toolwatch.protocol.events import FAILURE, StreamEvent, call_of, metadata_of
from toolwatch.protocol.payloads import ErrorMetadata
from toolwatch.values.json_data import to_json
from toolwatch.values.text import cut_at_word, keep_ends, last_line, one_line, plain

RUNNING, DONE, ERROR, INTERRUPTED = "running", "done", "error", "interrupted"

_LINE_CHARS = 2_000
_SHORT_ERROR_LINES = 3
_SEARCHED_LINES = 200
_BARE_EXIT_STATUS = re.compile(r"(?:exit status|exit code) -?\d+\.?\Z", re.IGNORECASE)


class Outcome(NamedTuple):
    state: str
    detail: str
    error: str | None = None


def outcome_of(event: StreamEvent) -> Outcome:
    """How a result or an error event ends its call."""
    if event.type is FAILURE:
        error = (event.content if event.error is None else event.error) or ""
        if metadata_of(event, ErrorMetadata).get("interrupted"):
            return Outcome(INTERRUPTED, ", ".join(filter(None, [INTERRUPTED, to_display_line(event.error)])), error)
        return Outcome(ERROR, error_detail(error), error)
    call = call_of(event)
    result = call.get("result")
    report = unwrapped(result)
    if (failure := failure_in(report, bool(call.get("errors_as_text")))) is not None:
        return Outcome(ERROR, error_detail(failure), failure)
    summary = call.get("summary")
    if outputs := outputs_in(report):
        result = "\n".join(outputs.values()).strip() or "no output"
    return Outcome(DONE, (summary and to_display_line(summary)) or to_display_line(result))


def with_cause(outcome: Outcome, output: Output) -> Outcome:
    """An error that gives only an exit status gains the telling line of the call's output."""
    if outcome.state != ERROR or not _BARE_EXIT_STATUS.search(error := outcome.error or ""):
        return outcome
    if not (cause := telling_line("\n".join(output.plain_lines(last=_SEARCHED_LINES)))):
        return outcome
    status = error[error.lower().rfind("exit ") :].rstrip(".")
    return Outcome(ERROR, f"{status}: {cause}", f"{error.rstrip('.')}: {cause}")


def progress_detail(content: str | None) -> str:
    line = (content or "").strip()
    if not line.isprintable():
        line = last_line(line)
    return line if len(line) <= _LINE_CHARS else keep_ends(line, _LINE_CHARS)


def error_detail(error: str) -> str:
    """A long error says what went wrong in its first line or its telling one."""
    lines = [line for line in plain(keep_ends(error, 4 * _LINE_CHARS)).split("\n") if line.strip()]
    if len(lines) > _SHORT_ERROR_LINES:
        lines = [cut_at_word(lines[0], 60), "…", telling_line(*lines[1:])]
    return keep_ends(" ".join(map(str.strip, lines)), _LINE_CHARS)


def to_display_line(value: object) -> str:
    """JSON data as one plain line of bounded length."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else to_json(value)
    line = one_line(text[: 2 * _LINE_CHARS])
    return line if len(line) <= _LINE_CHARS else cut_at_word(line, _LINE_CHARS)
