"""The one rule for a failure that a tool returns as its result. It goes by structure, never by a word in the text."""

import json
import re
from typing import Any

from toolwatch.core.text import last_line
from toolwatch.core.values import as_text

_EXIT_KEYS = ("exit_code", "returncode")
_FAILURE_KEYS = frozenset({*_EXIT_KEYS, "error", "success", "is_error", "isError", "error_message"})
_FAILURE_KEY_IN_TEXT = re.compile(rf"""["'](?:{"|".join(sorted(_FAILURE_KEYS))})\\?["']\s*:""")
_MAX_REPR_CHARS = 20_000


def failure_in(result: object, errors_as_text: bool = False) -> str | None:
    """What went wrong, if the result (JSON data) says that something did.

    `errors_as_text` is for a source that turns exceptions into text, so that `Error:` is its only sign of one.
    """
    if isinstance(result, str):
        if errors_as_text and begins_with_error(result):
            return result.strip()
        if (result := _parsed(result)) is None:
            return None
    if isinstance(result, list) and len(result) == 1:  # Search tools put their error in a list.
        result = result[0]
    if not isinstance(result, dict):
        return None
    if result.get("type") == "text" and isinstance(text := result.get("text"), str):  # A content block, as in MCP.
        return failure_in(text, errors_as_text)
    return _failure_in_dict(result)


def begins_with_error(result: object) -> bool:
    return isinstance(result, str) and result[:200].lstrip().startswith("Error:")


def _failure_in_dict(result: dict[Any, Any]) -> str | None:
    if _FAILURE_KEYS.isdisjoint(result):
        return None
    error = result.get("error")
    # A number under `error` is a measurement. `True` says that it failed, but not why.
    message = as_text(error) if isinstance(error, str | dict | list) and error else None
    exit_code = next((result[key] for key in _EXIT_KEYS if type(result.get(key)) is int), None)
    if exit_code:
        complaint = last_line(as_text(result.get("stderr") or ""))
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
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if len(text) > _MAX_REPR_CHARS or not text.startswith(("{'", "[{'")):
            return None
    import ast  # Slow to load, and seldom needed.

    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return None
