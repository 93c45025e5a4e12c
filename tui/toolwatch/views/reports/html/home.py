"""Showing the home folder as `~`."""

import json
import os
import re

# A path begins after a separator, an escaped line break or an option such as `-I`, and not inside another path.
_START = r"(?:(?<![\w.~-])|(?<=\\[nrt])|(?<=-[A-Za-z]))"
_END = r"(?![\w-]|\.\w)"
_NOTHING = r"(?!)"


def home_pattern(home: str) -> re.Pattern[str]:
    """Matches the folder, also as JSON writes it, and also where a `…` has cut a text inside its name."""
    home = home.rstrip("/\\")
    name = os.path.basename(home)
    if not name:
        return re.compile(_NOTHING)
    spellings = {home, os.path.realpath(home)}
    spellings |= {json.dumps(path, ensure_ascii=escaped)[1:-1] for path in spellings for escaped in (True, False)}
    starts = [home[:end] for end in range(len(home) - len(name) + 1, len(home))]
    ends = [home[start:] for start in range(1, len(home) - len(name) + 1)]
    whole = f"{_any_of(list(spellings))}{_END}"
    return re.compile(f"{_START}(?:{whole}|{_any_of(starts)}(?=…))|(?<=…){_any_of(ends)}(?=[/\\\\])")


def _any_of(texts: list[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(texts, key=len, reverse=True))) or _NOTHING})"
