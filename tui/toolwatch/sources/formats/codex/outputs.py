"""Reading how a call went from its output in a rollout. There is no flag for failure, and each version differs."""

import json
import re
from typing import NamedTuple

from toolwatch.protocol.events import payload
from toolwatch.sources.formats.foreign_events import text_of
from toolwatch.sources.formats.numbers import number

_HEADER_FIELD = "Command:|Chunk ID:|Wall time|Exit code:|Process |Script |Original token count:|Total output lines:"
_HEADER = re.compile(rf"(?:(?:{_HEADER_FIELD}).*(?:\n|\Z))+(?:Output:\n?)?")
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^(?:Process|Script) running with (session|cell) ID (\S+)", re.MULTILINE)
_ABORTED = re.compile(r"aborted( by user.*)?$")
_REFUSED = re.compile(
    r"(\w+ (verification )?failed|failed (in sandbox|to parse)|(patch|exec command) rejected|execution error"
    r"|unsupported call|approval policy is|user (rejected|cancelled)|tool call (error|failed)|err: )"
)
_ALWAYS_GIVE_A_CODE = ("shell", "container.exec", "apply_patch")


class CallEnding(NamedTuple):
    text: str
    exit_code: float | None = None
    error: str | None = None
    interrupted: bool = False
    handle: tuple[str, str] | None = None
    """If it goes on: `session` or `cell`, and the id by which the model asks after it."""


def ending_of(tool: str | None, output: object) -> CallEnding:
    if isinstance(output, dict) and "content" in output:
        text = text_of(output["content"])
        return CallEnding(text, error=text or "failed") if output.get("success") is False else ending_of(tool, text)
    text = output if isinstance(output, str) else json.dumps(output) if isinstance(output, dict) else text_of(output)
    if (wrapped := _json_with_exit_code(text)) is not None:
        return wrapped
    if (found := _HEADER.match(text)) and ("Output:" in found[0] or "Wall time" in found[0] or _has_status(found[0])):
        return _after_header(found[0], text[found.end() :])
    if _ABORTED.match(text):
        return CallEnding(text, interrupted=True)
    # A command that ran has an exit code, so bare text from these tools says why it did not: a denial or a bad patch.
    refused = tool in _ALWAYS_GIVE_A_CODE and text and not text.startswith(("Success", "Done"))
    return CallEnding(text, error=text if refused or _REFUSED.match(text) else None)


def _json_with_exit_code(text: str) -> CallEnding | None:
    if not (text.startswith("{") and '"exit_code"' in text):
        return None
    try:
        data = json.loads(text)
    except ValueError:
        return None
    code = number(payload(data.get("metadata")).get("exit_code"))
    return None if code is None else CallEnding(text_of(data.get("output")), code)


def _has_status(header: str) -> bool:
    return bool(_EXIT_CODE.search(header) or _STILL_RUNNING.search(header) or header.startswith("Script failed"))


def _after_header(header: str, text: str) -> CallEnding:
    if code := _EXIT_CODE.search(header):
        return CallEnding(text, int(code[1]))
    if running := _STILL_RUNNING.search(header):
        return CallEnding(text, handle=(running[1], running[2]))
    if header.startswith("Script failed"):
        return CallEnding(text, error=text.rpartition("Script error:")[2].strip() or "the script failed")
    return CallEnding(text, interrupted=header.startswith("Script terminated") or bool(_ABORTED.match(text)))
