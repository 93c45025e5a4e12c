"""Putting together a call's arguments, which Vertex AI can stream as values with a JSON path each."""

import re
from itertools import pairwise
from typing import Any

from toolwatch.sources.model_apis.content import Json, string

_STEP = re.compile(r"""\[(\d+)\]|\['(.*?)'\]|\["(.*?)"\]|\.([^.\[]+)""")


class PartialArguments:
    def __init__(self) -> None:
        self._pieces: dict[str, list[Any]] = {}

    def add(self, piece: Json) -> None:
        values = self._pieces.setdefault(string(piece.get("jsonPath")), [])
        values += [piece[kind] for kind in ("stringValue", "numberValue", "boolValue") if kind in piece]

    def write_into(self, arguments: Json) -> None:
        for path, values in self._pieces.items():
            keys = [int(index) if index else "".join(names) for index, *names in _STEP.findall(path)]
            if not keys:
                continue
            holder: Any = arguments
            for key, next_key in pairwise(keys):
                holder = _set_default(holder, key, [] if isinstance(next_key, int) else {})
            is_text = values and all(isinstance(value, str) for value in values)
            _set_default(holder, keys[-1], "".join(values) if is_text else values[-1] if values else None)
        self._pieces = {}


def _set_default(holder: Any, key: str | int, value: object) -> Any:
    """`dict.setdefault`, also for a list, whose items come in order."""
    if isinstance(holder, dict):
        return holder.setdefault(key, value)
    if isinstance(key, int) and key < len(holder):
        return holder[key]
    holder.append(value)
    return value
