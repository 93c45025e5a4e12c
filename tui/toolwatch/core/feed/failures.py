"""The one rule for a failure that a tool returns as its result. It goes by structure or a framework's fixed wording."""

import ast
import json
import re
from typing import Any

from toolwatch.core.feed.command_results import EXIT_KEYS, OUTPUT_KEYS, exit_code_in, outputs_in, telling_line
from toolwatch.values.json_data import as_text

_FAILURE_KEYS = frozenset({*EXIT_KEYS, "error", "success", "is_error", "isError", "error_message"})
_FAILURE_KEY_IN_TEXT = re.compile(rf"""["'](?:{"|".join(sorted(_FAILURE_KEYS))})\\?["']\s*:""")
_REPORT_KEYS = _FAILURE_KEYS | {*OUTPUT_KEYS, "args", "code", "detail", "details", "message", "status", "text", "type"}
_CUT_ESCAPE = re.compile(r"""(?:\\+\w{0,8})?…[\\"']*""")
_AROUND_CUT = 40
_HAYSTACK_FAILURE = re.compile(
    r"Failed to invoke Tool `[^`]+` with parameters \{|Tool '[^']+' not found\. Available tools:"
)
_DEEPAGENTS_FAILURE = re.compile(r"(?:\s*Exit code: -?\d+)?\n\[Command failed with exit code (-?\d+)\]\Z")


def unwrapped(result: object) -> object:
    """The dict that reports how a call went, out of its text, its list or its content block. Or else `result`."""
    value = _parsed(result) if isinstance(result, str) else result
    listed = isinstance(value, list) and len(value) == 1
    if isinstance(value, list) and listed:  # Search tools put their error in a list.
        value = value[0]
    if not isinstance(value, dict):
        return result
    if value.get("type") == "text" and isinstance(text := value.get("text"), str):  # A content block, as in MCP.
        return unwrapped(text)
    is_row_of_data = listed and not _REPORT_KEYS.issuperset(value)
    return result if is_row_of_data else value


def failure_in(report: object, errors_as_text: bool = False) -> str | None:
    """What went wrong, if an `unwrapped` result says that something did.

    `errors_as_text` is for a source that turns exceptions into text, so that `Error:` or a framework's fixed
    wording is its only sign of one.
    """
    if errors_as_text and begins_with_error(report):
        return as_text(report).strip()
    if errors_as_text and isinstance(report, str) and _HAYSTACK_FAILURE.match(report):
        return report.partition("}. Error: ")[2].strip() or report
    if isinstance(report, str) and (status := _DEEPAGENTS_FAILURE.search(report, max(len(report) - 100, 0))):
        return f"exit status {status[1]}: {telling_line(report[: status.start()])}".removesuffix(": ")
    return _failure_in_dict(report) if isinstance(report, dict) else None


def begins_with_error(result: object) -> bool:
    return isinstance(result, str) and result[:200].lstrip().startswith("Error:")


def _failure_in_dict(result: dict[Any, Any]) -> str | None:
    if _FAILURE_KEYS.isdisjoint(result):
        return None
    error = result.get("error")
    # A number under `error` is a measurement. `True` says that it failed, but not why.
    message = as_text(error) if isinstance(error, str | dict | list) and error else None
    exit_code = exit_code_in(result)
    if exit_code:
        complaint = telling_line(*outputs_in(result).values())
        return message or (f"exit status {exit_code}: {complaint}" if complaint else f"exit status {exit_code}")
    if result.get("success") is False or any(result.get(key) is True for key in ("error", "is_error", "isError")):
        return message or as_text(result.get("message") or result)
    if result.get("status") == "error" and result.get("error_message"):
        return as_text(result["error_message"])
    if result.get("success") is True or exit_code == 0:  # Shell tools return standard error under `error`.
        return None
    return message


def _parsed(text: str) -> object:
    """The value in JSON text, or in what `str()` makes of a dict, if it could be a failure."""
    if not text[:200].lstrip().startswith(("{", "[")) or not _FAILURE_KEY_IN_TEXT.search(text):
        return None
    if text[middle := len(text) // 2] == "…" and middle > _AROUND_CUT:  # `keep_ends` may have cut an escape in two.
        start, end = middle - _AROUND_CUT, middle + _AROUND_CUT
        text = text[:start] + _CUT_ESCAPE.sub("…", text[start:end]) + text[end:]
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if not text.startswith(("{'", "[{'")):
            return None
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
