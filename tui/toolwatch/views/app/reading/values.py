"""Arguments and results as passages, shown as what they are."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from toolwatch.core.feed.command_results import EXIT_KEYS, outputs_in
from toolwatch.core.feed.failures import unwrapped
from toolwatch.values.text import plain
from toolwatch.views.app.reading.kinds import edit_keys, language_of_field, language_of_text
from toolwatch.views.app.reading.passages import Passage, code_of, cut, each_line_of
from toolwatch.views.json_text import json_in

_STEP = "  "
_INSIDE_A_STRING = "  │ "
_MAX_INLINE_CHARS = 200
_MAX_INLINE_LIST_CHARS = 60
_MAX_INDENT = 60
_MAX_LINES_COMPARED = 1_000
_literal = json.JSONEncoder(ensure_ascii=False).encode


def raw_text(value: object) -> str:
    """A string as it is, and anything else as JSON."""
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def value_passages(value: Any, raw: bool, language: str = "", indent: str = "") -> Iterator[Passage]:
    """`language` is what a text is expected to be in."""
    if raw:
        return each_line_of(raw_text(value), indent=indent)
    if isinstance(value, str):
        return _text(value, language, indent)
    return _json("", value, "", indent)


def result_passages(result: Any, raw: bool, language: str = "", indent: str = "") -> Iterator[Passage]:
    """Like any value, but a command's output shows as its lines, before the other fields that say something."""
    report = None if raw else unwrapped(result)
    if not isinstance(report, dict) or not (outputs := outputs_in(report)):
        yield from value_passages(result, raw, language, indent)
        return
    for key, text in outputs.items():
        if text.strip():
            yield from each_line_of(text, "warning", indent) if key == "stderr" else _text(text, language, indent)
    others = {key: value for key, value in report.items() if key not in outputs and value not in (None, "")}
    yield from _fields({key: value for key, value in others.items() if value or key not in EXIT_KEYS}, indent, "")


def argument_passages(arguments: Any, raw: bool, indent: str = _STEP) -> list[Passage]:
    """Like any value, but without the braces around them."""
    if arguments is None:
        return []
    if isinstance(arguments, dict) and not raw:
        return list(_fields(arguments, indent, comma=""))
    return list(value_passages(arguments, raw, indent=indent))


def _text(text: str, expected: str, indent: str) -> Iterator[Passage]:
    if len(indent) < _MAX_INDENT and (data := json_in(text)) is not None:
        yield from _json("", data, "", indent)
    elif language := language_of_text(text, expected):
        yield from code_of(text, language, indent)
    else:
        yield from each_line_of(text, indent=indent)


def _json(label: str, value: Any, comma: str, indent: str, language: str = "") -> Iterator[Passage]:
    """Indented JSON, but a string that is long, has lines or is JSON itself goes under its key, behind a bar."""
    if isinstance(value, str):
        if "\n" in value or len(value) > _MAX_INLINE_CHARS or json_in(value):
            yield from _line(label or "text:", indent)
            yield from _text(value, language, indent + _INSIDE_A_STRING)
        else:
            yield from _line(label + _literal(plain(value)) + comma, indent)
    elif not (value and isinstance(value, dict | list)) or _is_short_list(value):
        yield from _line(label + _literal(value) + comma, indent)
    elif len(indent) >= _MAX_INDENT:
        yield from _line(f"{label}… (too deep to indent: see the raw text){comma}", indent)
    elif isinstance(value, dict):
        yield from _line(label + "{", indent)
        yield from _fields(value, indent + _STEP, comma=",")
        yield from _line("}" + comma, indent)
    else:
        yield from _line(label + "[", indent)
        for count, item in enumerate(value, 1):
            yield from _json("", item, "," if count < len(value) else "", indent + _STEP)
        yield from _line("]" + comma, indent)


def _fields(fields: dict[str, Any], indent: str, comma: str) -> Iterator[Passage]:
    old, new = edit_keys(fields) or (None, None)
    for count, (key, value) in enumerate(fields.items(), 1):
        if old and new and key == old:
            yield from _line(f"{_literal(old)} → {_literal(new)}:", indent)
            yield from code_of(_diff(plain(value), plain(fields[new])), "diff", indent + _INSIDE_A_STRING)
        elif key != new:
            after = comma if count < len(fields) else ""
            yield from _json(f"{_literal(key)}: ", value, after, indent, language_of_field(key, fields))


def _line(text: str, indent: str) -> list[Passage]:
    return cut(Passage(plain(text).rstrip(), form="json", indent=indent))


def _is_short_list(value: Any) -> bool:
    if not isinstance(value, list) or len(value) > _MAX_INLINE_LIST_CHARS // 3:
        return False
    if any(isinstance(item, dict | list) or (isinstance(item, str) and "\n" in item) for item in value):
        return False
    return len(_literal(value)) <= _MAX_INLINE_LIST_CHARS


def _diff(old_text: str, new_text: str) -> str:
    """Every line of both texts. Comparing takes quadratic time, so very long ones show as replaced whole."""
    old, new = old_text.splitlines(), new_text.splitlines()
    changes = [("replace", 0, len(old), 0, len(new))]
    if max(len(old), len(new)) <= _MAX_LINES_COMPARED:
        changes = list(SequenceMatcher(None, old, new).get_opcodes())
    lines = []
    for change, old_start, old_end, new_start, new_end in changes:
        if change == "equal":
            lines += [f"  {line}" for line in old[old_start:old_end]]
        else:
            lines += [f"- {line}" for line in old[old_start:old_end]]
            lines += [f"+ {line}" for line in new[new_start:new_end]]
    return "\n".join(lines)
