"""Telling what the user typed from the other texts that a transcript files under `user`."""

import re

from toolwatch.sources.formats.format_reader import Record

_ADDED_BY_CLAUDE_CODE = re.compile(
    r"\s*<(system-reminder|local-command-|bash-|ide_|task-notification|user-prompt-submit)"
)
_COMMAND_PART = re.compile(r"<command-(name|args)>(.*?)</command-\1>", re.DOTALL)


def typed_text(line: Record, blocks: list[Record]) -> str:
    if line.get("isMeta") or line.get("isCompactSummary"):
        return ""
    texts = (block["text"] for block in blocks if block["type"] == "text")
    return "\n".join(text for text in texts if not _ADDED_BY_CLAUDE_CODE.match(text)).strip()


def slash_command(text: str) -> str | None:
    """`/review 12`, from the tags that it is stored as."""
    if not text.startswith("<command-"):
        return None
    return " ".join(part for _, part in _COMMAND_PART.findall(text)).strip()
