"""The result of a tool that ran a command, such as `{"returncode": 0, "output": "step 4"}`."""

import re
from typing import Any

from toolwatch.values.text import cut_at_word, last_line, one_line

EXIT_KEYS = ("exit_code", "returncode")
OUTPUT_KEYS = ("stdout", "output", "output_head", "output_tail", "stderr")

_SEARCHED_CHARS = 20_000
_LINE_CHARS = 300
_CAUSES = (
    re.compile(r"(?:Error|Exception|\b(?:error|ERROR|fatal|FATAL|panic))(?: ?\[\w+\]| TS\d+)?: +\S"),
    re.compile(r"^FAIL|\b(?:not found|no such file|permission denied)\b", re.IGNORECASE),
)
"""How programs word the cause of a failure, with the surest sign first."""


def exit_code_in(result: dict[Any, Any]) -> int | None:
    return next((result[key] for key in EXIT_KEYS if type(result.get(key)) is int), None)


def outputs_in(result: object) -> dict[str, str]:
    """What the command wrote, by key. It is empty for a result that is not a command's."""
    if not isinstance(result, dict) or exit_code_in(result) is None:
        return {}
    return {key: result[key] for key in OUTPUT_KEYS if isinstance(result.get(key), str)}


def telling_line(*outputs: str) -> str:
    """The last line that names a cause, or else the last line. Many programs end with a hint or a count."""
    lines = [one_line(line) for output in outputs for line in output[-_SEARCHED_CHARS:].split("\n")]
    causes = (line for sign in _CAUSES for line in reversed(lines) if sign.search(line))
    return cut_at_word(next(causes, None) or last_line("\n".join(lines)), _LINE_CHARS)
