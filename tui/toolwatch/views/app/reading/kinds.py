"""Telling what a value is: JSON in a string, a diff, an edit, or code in some language."""

import re
from typing import Any

_DIFF = re.compile(r"^(@@ -\d+(,\d+)? \+\d+(,\d+)? @@|\*\*\* Begin Patch$)", re.MULTILINE)
_DIFF_HEAD_CHARS = 5_000
_SQL = re.compile(
    r"\s*(select\s.*?\bfrom|insert\s+into|update\s+\S+\s+set|delete\s+from|create\s+table)\s", re.I | re.S
)
_SHEBANG = re.compile(r"#!.*\b(python|bash|sh|node)")
_READS_A_FILE = re.compile(r"read|view|open|(\b|_)cat(\b|_)|(get|show|load)_?file", re.IGNORECASE)
_EDIT_KEYS = [
    (f"old{suffix}", f"new{suffix}") for suffix in ("_string", "_str", "_text", "_content", "String", "Text", "")
]
_PATH_KEYS = ("file_path", "path", "filename", "file_name", "file", "filePath")
_FILE_TEXT_KEYS = ("content", "contents", "file_text", "text", "source", "code")
_LANGUAGES_BY_KEY = {"command": "bash", "cmd": "bash", "code": "python", "sql": "sql"}


def edit_keys(fields: dict[str, Any]) -> tuple[str, str] | None:
    """The keys of an edit's old and new text."""
    return next((keys for keys in _EDIT_KEYS if all(isinstance(fields.get(key), str) for key in keys)), None)


def language_of_text(text: str, expected: str) -> str:
    """The language that the text is recognised as, or else the one that its context suggests. "" is plain text."""
    if _DIFF.search(text, 0, _DIFF_HEAD_CHARS):
        return "diff"
    if shebang := _SHEBANG.match(text, 0, 100):
        return "javascript" if shebang[1] == "node" else shebang[1]
    return expected


def language_of_field(key: str, fields: dict[str, Any]) -> str:
    """The language that a text's key and the fields beside it suggest."""
    text, named = fields[key], fields.get("language")
    if not isinstance(text, str):
        return ""
    if key in _FILE_TEXT_KEYS and (language := _language_of_path_in(fields)):
        return language
    if key in ("code", "source", "script") and isinstance(named, str):
        return named
    if key == "query" and _SQL.match(text, 0, 1_000):
        return "sql"
    return _LANGUAGES_BY_KEY.get(key, "")


def language_of_result(tool: str, arguments: object) -> str:
    """The result of `read_file(path="app.py")` is Python; that of `run_tests(path="app.py")` is not."""
    return _language_of_path_in(arguments) if isinstance(arguments, dict) and _READS_A_FILE.search(tool) else ""


def _language_of_path_in(fields: dict[str, Any]) -> str:
    path = next((fields[key] for key in _PATH_KEYS if isinstance(fields.get(key), str)), None)
    if path is None:
        return ""
    from toolwatch.views.app.reading.renderers import language_of_file

    return language_of_file(path)
