"""Finding the sessions that Claude Code and Codex keep on disk. Only the two ends of a file are read."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from toolwatch.core.events import payload
from toolwatch.core.masking import Masker
from toolwatch.core.run_entry import RunEntry
from toolwatch.core.text import cut_at_word, one_line

_HEAD_BYTES = 512 * 1024
_TAIL_BYTES = 32 * 1024
_ACTIVE_S = 120
_TITLE_CHARS = 200
_CODEX_CWD = re.compile(rb'"cwd": ?("(?:[^"\\]|\\.)*")')
_COMMAND = re.compile(r"<command-name>(.{1,80}?)</command-name>")
_NOT_TYPED = ("<", "# AGENTS.md instructions", "Caveat:", "[Request interrupted")

_Record = dict[str, Any]


class SessionFile(NamedTuple):
    modified: float
    path: str
    source: str

    def is_of(self, cwd: str) -> bool:
        """Whether the session was started in `cwd`, judged by its folder's name or its first bytes alone."""
        if self.source == "claude":
            return os.path.basename(os.path.dirname(self.path)) == re.sub(r"[^A-Za-z0-9]", "-", cwd)
        with suppress(OSError, ValueError), open(self.path, "rb", buffering=0) as file:
            found = _CODEX_CWD.search(file.read(2_048))
            return found is not None and json.loads(found[1]) == cwd
        return False


def session_files() -> list[SessionFile]:
    """Latest first. A Claude Code sub-agent's file is part of its session, and is not listed."""
    places = [
        ("claude", _home("CLAUDE_CONFIG_DIR", "~/.claude") / "projects", "*/*.jsonl"),
        ("codex", _home("CODEX_HOME", "~/.codex") / "sessions", "**/rollout-*.jsonl"),
    ]
    files = []
    for source, root, pattern in places:
        with suppress(OSError):
            for path in root.glob(pattern):
                if not path.name.startswith("agent-") and os.path.isfile(path):
                    with suppress(OSError):
                        files.append(SessionFile(path.stat().st_mtime, str(path), source))
    return sorted(files, reverse=True)


def describe(session: SessionFile, now: float, masker: Masker) -> RunEntry | None:
    """`None` for a file that cannot be read, or in which nothing was said."""
    try:
        head, tail = _ends(session.path)
    except OSError:
        return None
    records = [*head, *tail]
    prompts = list(filter(None, map(_prompt, records)))
    if not prompts and not any(record.get("type") in ("assistant", "response_item") for record in records):
        return None
    title = _last(records, "customTitle") or _last(records, "aiTitle") or next(iter(prompts), "(no prompt)")
    folders = (record.get("cwd") or payload(record.get("payload")).get("cwd") for record in records)
    times = list(filter(None, map(_time, records)))
    return RunEntry(
        session.path,
        session.source,
        cut_at_word(one_line(masker.mask_text(title[:10_000])), _TITLE_CHARS),
        started=times[0] if times else session.modified,
        cwd=next((folder for folder in folders if isinstance(folder, str)), None),
        live=now - min(session.modified, max(times, default=now)) < _ACTIVE_S,  # A file that was just copied is not.
        wall_s=max(times) - times[0] if any(map(_time, tail)) else None,
    )


def _home(variable: str, default: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or default)).absolute()


def _ends(path: str) -> tuple[list[_Record], list[_Record]]:
    """The records up to the first prompt, and the last ones."""
    head: list[_Record] = []
    with open(path, "rb") as file:
        while file.tell() < _HEAD_BYTES and (line := file.readline(_HEAD_BYTES)):
            head += _records([line])
            if head and _prompt(head[-1]):
                break
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        return head, list(_records(file.read(_TAIL_BYTES).splitlines()))


def _records(lines: list[bytes]) -> Iterator[_Record]:
    for line in lines:
        with suppress(ValueError, RecursionError):  # A line may be cut, or still being written.
            yield payload(json.loads(line))


def _prompt(record: _Record) -> str | None:
    """What the user typed. Both agents also write instructions and notes of their own as the user's messages."""
    message = payload(record.get("message") or record.get("payload"))
    if message.get("type") == "user_message":
        content = message.get("message")
    elif message.get("role") == "user" and not (record.get("isMeta") or record.get("isCompactSummary")):
        content = message.get("content")
    else:
        return None
    for text in [payload(block).get("text") for block in content] if isinstance(content, list) else [content]:
        if isinstance(text, str) and text.strip():
            if not text.lstrip().startswith(_NOT_TYPED):
                return text
            if (command := _COMMAND.search(text)) and command[1] != "/clear":
                return command[1]
    return None


def _last(records: list[_Record], key: str) -> str | None:
    return next((value for record in reversed(records) if isinstance(value := record.get(key), str)), None)


def _time(record: _Record) -> float | None:
    try:
        return datetime.fromisoformat(record["timestamp"]).timestamp()
    except (KeyError, TypeError, ValueError):
        return None
