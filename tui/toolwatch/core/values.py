"""Arguments and results as bounded JSON data, with secrets masked. Nothing here raises or keeps the original."""

import json
import math
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

from toolwatch.core.text import keep_ends

MASK = "***"
ARGUMENT_CHARS = 10_000
RESULT_CHARS = 200_000

_MAX_DEPTH = 8
_MAX_ITEMS = 200
_MIN_STRING_CHARS = 80  # Even past the budget, so that one huge argument does not blank the others.
_MAX_INT_BITS = 1024
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[\W_]+")
_SECRET_NAME = re.compile(r"(^|_)(api_?key|token|passw(or)?d|secret|authorization|(secret|access|private)_key)$")
_to_json = json.JSONEncoder(ensure_ascii=False).encode


@lru_cache(maxsize=1024)
def is_secret(name: str) -> bool:
    """Whether a name ends in a word for a credential: `apiKey` and `access_token` do, `max_tokens` does not."""
    return _SECRET_NAME.search(_WORD_BREAK.sub("_", name).lower().rstrip("_")) is not None


def portable(value: object, chars: int = RESULT_CHARS, secrets: list[str] | None = None) -> Any:
    """A copy of `value` in about `chars` characters of JSON data. Masked strings are added to `secrets`."""
    if type(value) is str:
        return keep_ends(value, chars)
    return _Copier(chars, [] if secrets is None else secrets).copy(value, ())


def portable_arguments(arguments: object, secrets: list[str] | None = None) -> Any:
    """`portable` for a call's arguments, which models and some frameworks hand over as JSON text."""
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            arguments = _mask_broken_json(str(arguments))
    return portable(arguments, ARGUMENT_CHARS, secrets)


def as_text(value: object) -> str:
    """A string as it is; anything else as a short rendering."""
    if type(value) is str:
        return value
    data = portable(value, ARGUMENT_CHARS)
    return data if isinstance(data, str) else _to_json(data)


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


def _mask_broken_json(text: str) -> str:
    def mask(pair: re.Match[str]) -> str:
        return f'{pair[1]}"{MASK}"' if is_secret(pair[2]) else pair[0]

    return re.sub(r"""(["']([\w-]{1,64})["']\s*:\s*)("(?:[^"\\]|\\.)*"?|'[^']*'?)""", mask, text)


class _Copier:
    __slots__ = ("left", "secrets")

    def __init__(self, chars: int, secrets: list[str]) -> None:
        self.left = chars
        self.secrets = secrets

    def copy(self, value: Any, within: tuple[int, ...]) -> Any:
        self.left -= 4
        try:
            if value is None or value is True or value is False:
                return value
            if isinstance(value, str):
                return self._string(str.__str__(value))
            if isinstance(value, int):
                return int(value) if value.bit_length() <= _MAX_INT_BITS else f"<int of {value.bit_length()} bits>"
            if isinstance(value, float):
                return float(value) if math.isfinite(value) else str(value)
            if isinstance(value, bytes | bytearray):
                return self._string(value.decode(errors="replace"))
            if id(value) in within or len(within) >= _MAX_DEPTH:
                return "…"
            return self._compound(value, (*within, id(value)))
        except Exception:
            return f"<{type(value).__name__}>"

    def _compound(self, value: Any, within: tuple[int, ...]) -> Any:
        if isinstance(value, dict | Mapping):
            return self._mapping(value, within)
        if isinstance(value, SimpleNamespace):
            return self._mapping(vars(value), within)
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return self._mapping(dict(zip(value._fields, value, strict=True)), within)
        if isinstance(value, list | tuple | set | frozenset):
            return self._sequence(value, within)
        # Field by field where the class lists its fields, or its repr would show a secret one.
        fields = getattr(type(value), "__dataclass_fields__", None) or getattr(type(value), "model_fields", None)
        if isinstance(fields, dict):
            return self._mapping({name: getattr(value, name, None) for name in fields}, within)
        return self._string(str(value) if isinstance(value, PurePath | BaseException) else repr(value))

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
            if item is not None and is_secret(name):
                copied[name] = MASK
                if isinstance(item, str):
                    self.secrets.append(item)
            else:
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
