"""Arguments and results as bounded JSON data. Nothing here raises or keeps the original.

No code of the program's runs in order to copy a value: see `objects`.
"""

import _json
import json
import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from toolwatch.values import objects
from toolwatch.values.credentials import LONGEST_SECRET, is_distinctive
from toolwatch.values.text import keep_ends

MASK = "***"
ARGUMENT_CHARS = 100_000
RESULT_CHARS = 200_000

_SHORT_TEXT_CHARS = 10_000
_MAX_DEPTH = 8
_MAX_ITEMS = 200
_MIN_STRING_CHARS = 80  # Even past the budget, so that one huge argument does not blank the others.
_MAX_INT_BITS = 1024
_CONTAINERS: tuple[Any, ...] = (list, tuple, set, frozenset)
_LEFT_OUT = re.compile(r"…|… \d+ more|<.* \[…\]>")


def _json_writer(sort_keys: bool) -> Callable[[object], str]:
    """`JSONEncoder.encode` builds this encoder anew for each value, which takes longer than encoding a small one."""
    refuse = json.JSONEncoder().default
    encode = _json.make_encoder(None, refuse, _json.encode_basestring, None, ": ", ", ", sort_keys, False, True)
    return lambda value: "".join(encode(value, 0))


to_json = _json_writer(sort_keys=False)
canonical_json = _json_writer(sort_keys=True)
"""Equal data gives equal text, whatever the order of its keys."""


def portable(value: object, chars: int = RESULT_CHARS, secrets: list[str] | None = None) -> Any:
    """A copy of `value` in about `chars` characters of JSON data.

    What the program hides on purpose, such as a field with `repr=False`, is masked and its text added to `secrets`.
    All other secrets are left for `Masker`.
    """
    if type(value) is str:
        return keep_ends(value, chars)
    return _Copier(chars, _MAX_ITEMS, secrets).copy(value, ())


def portable_arguments(arguments: object, secrets: list[str] | None = None) -> Any:
    """`portable` for a call's arguments, which models and some frameworks hand over as JSON text.

    Calls are compared by their arguments, so a list keeps as many items as there is room for.
    """
    if type(arguments) is str:
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments or "{}")
    return _Copier(ARGUMENT_CHARS, ARGUMENT_CHARS, secrets).copy(arguments, ())


def was_cut(data: object) -> bool:
    """Whether JSON data has one of the marks that `portable` leaves where it drops something."""
    if isinstance(data, dict):
        return "…" in data or any(map(was_cut, data.values()))
    if isinstance(data, list):
        return any(map(was_cut, data))
    if not isinstance(data, str) or "…" not in data:
        return False
    middle, slack = len(data) // 2, len(data) // 100  # Masking a secret moves the middle.
    in_the_middle = len(data) >= _MIN_STRING_CHARS - 1 and "…" in data[middle - slack : middle + slack + 1]
    return in_the_middle or _LEFT_OUT.fullmatch(data) is not None


def length_of(data: object) -> int:
    """The characters of a text, or of other JSON data when it is written out."""
    return len(data) if isinstance(data, str) else len(to_json(data)) if data else 0


def as_text(value: object) -> str:
    """A string as it is; anything else as a short rendering. An exception is worded as its traceback words it."""
    if type(value) is str:
        return value
    if issubclass(type(value), BaseException):
        with suppress(Exception):
            value = str(value)
    data = portable(value, _SHORT_TEXT_CHARS)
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
    """It tests `type(value)`, since `isinstance` asks a proxy for its class. It calls only methods of built-ins."""

    __slots__ = ("in_unknown_object", "left", "max_items", "secrets")

    def __init__(self, chars: int, max_items: int, secrets: list[str] | None) -> None:
        self.left = chars
        self.max_items = max_items
        self.secrets = [] if secrets is None else secrets
        self.in_unknown_object = False

    def copy(self, value: Any, within: tuple[int, ...]) -> Any:
        self.left -= 4
        kind = type(value)
        try:
            if issubclass(kind, str):
                return self._string(str.__str__(value))
            if value is None or kind is bool:
                return value
            if issubclass(kind, int):
                bits = int.bit_length(value)
                self.left -= min(bits, _MAX_INT_BITS) // 4
                return int.__int__(value) if bits <= _MAX_INT_BITS else f"<int of {bits} bits>"
            if issubclass(kind, float):
                self.left -= 12
                number = float.__float__(value)
                return number if math.isfinite(number) else str(number)
            if issubclass(kind, (bytes, bytearray)):
                return self._bytes(bytes if issubclass(kind, bytes) else bytearray, value)
            if id(value) in within or len(within) >= _MAX_DEPTH:
                return "…"
            return self._compound(value, (*within, id(value)))
        except Exception:
            return f"<{objects.name_of(kind)}>"

    def _compound(self, value: Any, within: tuple[int, ...]) -> Any:
        kind = type(value)
        if issubclass(kind, dict):
            return self._mapping(value, within)
        if issubclass(kind, tuple) and type(names := objects.class_attribute(kind, "_fields")) is tuple:
            return self._mapping(dict(zip(names, tuple.__iter__(value), strict=True)), within)
        for container in _CONTAINERS:
            if issubclass(kind, container):
                return self._sequence(container.__iter__(value), container.__len__(value), within)
        if objects.class_attribute(kind, "get_secret_value") is not None:  # pydantic's SecretStr and SecretBytes
            return self._hide(value)
        if (fields := objects.declared_fields(kind)) is not None:
            stored = objects.stored_attributes(value)
            shown = {name: stored[name] for name in fields if name in stored}
            hidden = {name: self._hide(item) for name, item in shown.items() if not fields[name] and item is not None}
            return self._mapping(shown | hidden, within)
        if objects.full_name(kind) == "subprocess.CompletedProcess":
            return self._process(objects.stored_attributes(value), within)
        if (simpler := objects.simpler_form(value)) is not value:
            return self._mapping(simpler, within) if type(simpler) is dict else self.copy(simpler, within)
        return self._unknown_object(value, within)

    def _unknown_object(self, value: object, within: tuple[int, ...]) -> Any:
        """One inside another is shown by its type, or a client or a session would lead through the whole program."""
        if self.in_unknown_object or not (attributes := objects.public_attributes(value)):
            name = objects.name_of(type(value))
            return f"<{name} […]>" if objects.is_iterable(type(value)) else f"<{name}>"
        self.in_unknown_object = True
        try:
            return self._mapping(attributes, within)
        finally:
            self.in_unknown_object = False

    def _hide(self, value: Any) -> str:
        if objects.class_attribute(type(value), "get_secret_value") is not None:
            value = objects.stored_attributes(value).get("_secret_value")
        if (type(value) is bytes or type(value) is bytearray) and len(value) <= LONGEST_SECRET:
            value = value.decode(errors="replace")
        if issubclass(type(value), str) and len(text := str.__str__(value)) <= LONGEST_SECRET and is_distinctive(text):
            self.secrets.append(text)
        return MASK

    def _bytes(self, base: Any, data: object) -> str:
        """Only the two ends that will be kept are decoded."""
        half = max(self.left, _MIN_STRING_CHARS) // 2
        if base.__len__(data) > 2 * half:
            start, end = base.__getitem__(data, slice(half - 1)), base.__getitem__(data, slice(1 - half, None))
            data = start + "…".encode() + end
        return self._string(base.decode(data, errors="replace"))

    def _string(self, text: str) -> str:
        if len(text) > _MIN_STRING_CHARS:
            text = keep_ends(text, max(self.left, _MIN_STRING_CHARS))
        self.left -= len(text)
        return text

    def _full(self, count: int, within: tuple[int, ...]) -> bool:
        return count >= self.max_items or (self.left < 0 and (len(within) > 1 or count >= _MAX_ITEMS))

    def _mapping(self, value: dict[Any, Any], within: tuple[int, ...]) -> dict[str, Any]:
        copied: dict[str, Any] = {}
        for count, (key, item) in enumerate(dict.items(value)):
            if self._full(count, within) and not (type(key) is str and key == "…"):
                copied["…"] = f"{dict.__len__(value) - count} more"
                break
            name = self._string(key) if type(key) is str else str(self.copy(key, within))
            copied[name] = self.copy(item, within)
        return copied

    def _process(self, process: dict[str, Any], within: tuple[int, ...]) -> dict[str, Any]:
        copied = self._mapping({"args": process["args"], "returncode": process["returncode"]}, within)
        stderr = self.copy(process["stderr"], within)  # First, so that a long output leaves room for the error.
        return {**copied, "stdout": self.copy(process["stdout"], within), "stderr": stderr}

    def _sequence(self, items: Iterable[Any], length: int, within: tuple[int, ...]) -> list[Any]:
        copied: list[Any] = []
        for item in items:
            # The last item may be the mark of an earlier cut, and a second copy must not miscount it.
            if self._full(len(copied), within) and not (len(copied) == length - 1 and type(item) is str):
                copied.append(f"… {length - len(copied)} more")
                break
            copied.append(self.copy(item, within))
        return copied
