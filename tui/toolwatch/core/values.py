"""Arguments and results as bounded JSON data. Nothing here raises or keeps the original."""

import json
import math
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from toolwatch.core.secret_names import LONGEST_SECRET, is_distinctive
from toolwatch.core.text import keep_ends

MASK = "***"
ARGUMENT_CHARS = 10_000
RESULT_CHARS = 200_000

_MAX_DEPTH = 8
_MAX_ITEMS = 200
_MIN_STRING_CHARS = 80  # Even past the budget, so that one huge argument does not blank the others.
_MAX_INT_BITS = 1024

to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
canonical_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, sort_keys=True).encode
"""Equal data gives equal text, whatever the order of its keys."""


def portable(value: object, chars: int = RESULT_CHARS, secrets: list[str] | None = None) -> Any:
    """A copy of `value` in about `chars` characters of JSON data.

    What the program hides on purpose, such as a field with `repr=False`, is masked and its text added to `secrets`.
    All other secrets are left for `Masker`.
    """
    if type(value) is str:
        return keep_ends(value, chars)
    return _Copier(chars, [] if secrets is None else secrets).copy(value, ())


def portable_arguments(arguments: object, secrets: list[str] | None = None) -> Any:
    """`portable` for a call's arguments, which models and some frameworks hand over as JSON text."""
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments or "{}")
    return portable(arguments, ARGUMENT_CHARS, secrets)


def as_text(value: object) -> str:
    """A string as it is; anything else as a short rendering."""
    if type(value) is str:
        return value
    data = portable(value, ARGUMENT_CHARS)
    return str(data) if type(data) in (str, int, float) else to_json(data)


def as_number(value: object) -> float | None:
    """A finite number, or `None` for everything else."""
    if value is None or isinstance(value, str | bytes | bool):
        return None
    try:
        number = float(value)  # type: ignore[arg-type]
    except Exception:
        return None
    return number if math.isfinite(number) else None


def as_fraction(value: object) -> float | None:
    """A finite number, clamped to 0..1."""
    number = as_number(value)
    return None if number is None else min(max(number, 0.0), 1.0)


class _Copier:
    __slots__ = ("left", "secrets")

    def __init__(self, chars: int, secrets: list[str]) -> None:
        self.left = chars
        self.secrets = secrets

    def copy(self, value: Any, within: tuple[int, ...]) -> Any:
        self.left -= 4
        try:
            if isinstance(value, str):
                return self._string(value if type(value) is str else str.__str__(value))
            if value is None or value is True or value is False:
                return value
            if isinstance(value, int):
                return int(value) if value.bit_length() <= _MAX_INT_BITS else f"<int of {value.bit_length()} bits>"
            if isinstance(value, float):
                return float(value) if math.isfinite(value) else str(value)
            if isinstance(value, (bytes, bytearray)):
                return self._bytes(value)
            if id(value) in within or len(within) >= _MAX_DEPTH:
                return "…"
            return self._compound(value, (*within, id(value)))
        except Exception:
            return f"<{type(value).__name__}>"

    def _compound(self, value: Any, within: tuple[int, ...]) -> Any:
        if isinstance(value, (dict, Mapping)):
            return self._mapping(value, within)
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return self._mapping(dict(zip(value._fields, value, strict=True)), within)
        if isinstance(value, (list, tuple, set, frozenset)):
            return self._sequence(value, within)
        if isinstance(value, SimpleNamespace):
            return self._mapping(vars(value), within)
        # Looked up and not imported: a program that has such a value has imported the module.
        if isinstance(value, getattr(sys.modules.get("subprocess"), "CompletedProcess", ())):
            return self._process(value, within)
        if hasattr(type(value), "get_secret_value"):  # pydantic's SecretStr and SecretBytes
            return self._hide(value.get_secret_value())
        fields = getattr(type(value), "__dataclass_fields__", None) or getattr(type(value), "model_fields", None)
        if isinstance(fields, dict):
            return self._mapping({name: self._field(value, name, field) for name, field in fields.items()}, within)
        return self._string(str(value) if isinstance(value, (os.PathLike, BaseException)) else repr(value))

    def _process(self, process: Any, within: tuple[int, ...]) -> dict[str, Any]:
        copied = self._mapping({"args": process.args, "returncode": process.returncode}, within)
        stderr = self.copy(process.stderr, within)  # First, so that a long output leaves room for the error.
        return {**copied, "stdout": self.copy(process.stdout, within), "stderr": stderr}

    def _field(self, owner: object, name: str, field: Any) -> Any:
        value = getattr(owner, name, None)
        return value if value is None or getattr(field, "repr", True) else self._hide(value)

    def _hide(self, value: object) -> str:
        if isinstance(value, (bytes, bytearray)) and len(value) <= LONGEST_SECRET:
            value = value.decode(errors="replace")
        if isinstance(value, str):
            if len(value) <= LONGEST_SECRET and is_distinctive(value):
                self.secrets.append(str.__str__(value))
        elif hasattr(type(value), "get_secret_value"):
            self.copy(value, ())
        return MASK

    def _bytes(self, data: bytes | bytearray) -> str:
        """Only the two ends that will be kept are decoded."""
        half = max(self.left, _MIN_STRING_CHARS) // 2
        if len(data) > 2 * half:
            data = data[: half - 1] + "…".encode() + data[1 - half :]
        return self._string(data.decode(errors="replace"))

    def _string(self, text: str) -> str:
        if len(text) > _MIN_STRING_CHARS:
            text = keep_ends(text, max(self.left, _MIN_STRING_CHARS))
        self.left -= len(text)
        return text

    def _full(self, count: int, within: tuple[int, ...]) -> bool:
        return count >= _MAX_ITEMS or (self.left < 0 and len(within) > 1)

    def _mapping(self, value: Mapping[Any, Any], within: tuple[int, ...]) -> dict[str, Any]:
        copied: dict[str, Any] = {}
        for count, (key, item) in enumerate(value.items()):
            if self._full(count, within) and key != "…":
                copied["…"] = f"{len(value) - count} more"
                break
            name = self._string(key) if type(key) is str else str(self.copy(key, within))
            copied[name] = self.copy(item, within)
        return copied

    def _sequence(self, value: Any, within: tuple[int, ...]) -> list[Any]:
        copied: list[Any] = []
        for item in value:
            # The last item may be the mark of an earlier cut, and a second copy must not miscount it.
            if self._full(len(copied), within) and not (len(copied) == len(value) - 1 and isinstance(item, str)):
                copied.append(f"… {len(value) - len(copied)} more")
                break
            copied.append(self.copy(item, within))
        return copied
