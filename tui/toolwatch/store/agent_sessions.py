"""Finding the sessions that Claude Code and Codex keep on disk. Only the two ends of a file are read."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from io import BufferedIOBase
from pathlib import Path
from typing import Any, NamedTuple

from toolwatch.core.model.run_entry import RunEntry
from toolwatch.masking.masker import Masker
from toolwatch.protocol.events import payload
from toolwatch.values.text import cut_at_word, one_line

_HEAD_BYTES = 512 * 1024
_TAIL_BYTES = 32 * 1024
_ACTIVE_S = 120
_TITLE_CHARS = 200
_CLAUDE_FOLDER_CHARS = 200
_CODEX_CWD = re.compile(rb'"cwd": ?("(?:[^"\\]|\\.)*")')
_COMMAND = re.compile(r"<command-name>(.{1,80}?)</command-name>")
_NOT_TYPED = ("<", "# AGENTS.md instructions", "Caveat:", "[Request interrupted")

_Record = dict[str, Any]


class SessionFile(NamedTuple):
    modified: float
    path: str
    source: str

    def may_be_of(self, cwd: str) -> bool:
        """Whether the session may have been started in `cwd`, judged by its folder's name or its first bytes alone."""
        if self.source == "claude":
            folder = os.path.basename(os.path.dirname(self.path))
            return folder[:_CLAUDE_FOLDER_CHARS] == _claude_folder(cwd)
        with suppress(OSError, ValueError), _open(self.path) as file:
            found = _CODEX_CWD.search(file.read(2_048))
            return found is not None and json.loads(found[1]) == cwd
        return False


@cache
def _claude_folder(cwd: str) -> str:
    """Several paths can give one name. An emoji counts as two characters, and a longer name ends in a hash."""
    dashed = re.sub(r"[^A-Za-z0-9]", lambda found: "--" if found[0] > "\uffff" else "-", cwd)
    return dashed[:_CLAUDE_FOLDER_CHARS]


def session_files() -> list[SessionFile]:
    """Latest first. A Claude Code sub-agent's file is part of its session, and is not listed."""
    places = [("claude", _home("CLAUDE_CONFIG_DIR", "~/.claude") / "projects", "*/*.jsonl")]
    for folder in ("sessions", "archived_sessions"):
        places.append(("codex", _home("CODEX_HOME", "~/.codex") / folder, "**/rollout-*.jsonl*"))
    files = []
    for source, root, pattern in places:
        with suppress(OSError):
            for path in root.glob(pattern):
                if _is_session(path):
                    with suppress(OSError):
                        files.append(SessionFile(path.stat().st_mtime, str(path), source))
    return sorted(files, reverse=True)


def _is_session(path: Path) -> bool:
    if path.suffix == ".zst":  # Both forms exist while Codex packs or unpacks a rollout.
        return os.path.isfile(path) and not os.path.exists(path.with_suffix(""))
    return path.suffix == ".jsonl" and not path.name.startswith("agent-") and os.path.isfile(path)


def describe(session: SessionFile, now: float, masker: Masker) -> RunEntry | None:
    """`None` for a file that cannot be read, that is a Codex sub-agent's, or in which nothing was said."""
    try:
        head, tail = _ends(session.path)
    except OSError:
        return None
    if head and _is_subagent(payload(head[0].get("payload"))):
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


def _is_subagent(header: _Record) -> bool:
    return header.get("thread_source") == "subagent" or "subagent" in payload(header.get("source"))


@contextmanager
def _open(path: str) -> Iterator[BufferedIOBase]:
    """Raises `OSError` also for a compressed file that is damaged."""
    if not path.endswith(".zst"):
        with open(path, "rb") as file:
            yield file
        return
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with zstd.ZstdFile(path) as unpacked:
            yield unpacked
    except (zstd.ZstdError, EOFError) as error:
        raise OSError(str(error)) from None


def _home(variable: str, default: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or default)).absolute()


def _ends(path: str) -> tuple[list[_Record], list[_Record]]:
    """The records up to the first prompt, and the last ones, unless all of the file would have to be unpacked."""
    head: list[_Record] = []
    with _open(path) as file:
        while file.tell() < _HEAD_BYTES and (line := file.readline(_HEAD_BYTES)):
            head += _records([line])
            if head and _prompt(head[-1]):
                break
        if path.endswith(".zst"):
            return head, []
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        return head, list(_records(file.read(_TAIL_BYTES).splitlines()))


def _records(lines: list[bytes]) -> Iterator[_Record]:
    for line in lines:
        with suppress(ValueError, RecursionError):  # A line may be cut, or still being written.
            yield payload(json.loads(line))


def _prompt(record: _Record) -> str | None:
    """What the user typed. Both agents also write instructions and notes of their own as the user's messages."""
    message = payload(record.get("message") or record.get("payload") or record)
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
