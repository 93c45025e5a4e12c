"""Masking whole texts and JSON data, where a key, or the item before it, may say that a value is a secret."""

from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from toolwatch.masking import options
from toolwatch.masking.known import KnownSecrets
from toolwatch.masking.names import Secrecy, is_secret, is_secret_elsewhere, secrecy_of
from toolwatch.masking.search import search, with_masks
from toolwatch.values.credentials import looks_generated, looks_like_credential
from toolwatch.values.json_data import MASK
from toolwatch.values.text import uncoloured

_CLEAN_TEXTS = 4_096
_CLEAN_CHARS = 120
_MAX_DEPTH = 100
_KEEP_AS_ONE_WORD = str.maketrans(dict.fromkeys(" \t\r\n\"'`\\;", "_"))
_NOT_TEXT = frozenset({int, float, bool, type(None)})
_SCHEMA_TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
_SCHEMA_KEYS = frozenset({"anyOf", "oneOf", "allOf", "$ref", "description", "title"})


class DataMasker:
    """What holds no secret is returned as the same object, and nothing given is changed. Not thread-safe."""

    def __init__(self, known: KnownSecrets) -> None:
        self._known = known
        # Keys and names come again and again, so short texts with no secret are remembered until a secret is learned.
        self._clean: set[str] = set()
        self._ordinary_keys: set[str] = set()
        self._clean_at_count = known.count

    def text(self, text: str) -> str:
        if self._clean_at_count != self._known.count or len(self._clean) >= _CLEAN_TEXTS:
            self._forget_clean_texts()
        is_short = len(text) <= _CLEAN_CHARS
        if is_short and text in self._clean:
            return text
        # A highlighter may put colour codes inside a secret. Text with a secret loses its colours.
        plain = uncoloured(text)
        spans, _ = search(plain, self._known)
        if spans:
            return with_masks(plain, spans)
        if is_short:
            self._clean.add(text)
        return text

    def data(self, value: Any, depth: int = 0) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return self.mapping(value, depth=depth) if depth < _MAX_DEPTH else "…"
        if isinstance(value, (list, tuple)):
            return self._sequence(value, depth) if depth < _MAX_DEPTH else "…"
        return value

    def mapping(
        self, value: Mapping[Any, Any], skip: frozenset[str] = frozenset(), depth: int = 0
    ) -> Mapping[Any, Any]:
        """The values of the keys in `skip` are left as they are."""
        if self._clean_at_count != self._known.count:
            self._forget_clean_texts()
        changes = {}
        for key, item in value.items():
            if key in skip:
                continue
            if key in self._ordinary_keys:
                if type(item) in _NOT_TEXT or (type(item) is str and len(item) <= _CLEAN_CHARS and item in self._clean):
                    continue
                name, masked = key, self.data(item, depth + 1)
            else:
                name, masked = self._entry(key, value, depth)
            if masked is not item or name is not key:
                changes[key] = name, masked
        if not changes:
            return value
        copied: dict[Any, Any] = {}
        for key, item in value.items():
            name, masked = changes.get(key, (key, item))
            if name is not key and (name in copied or name in value):
                name = f"{name} ({len(copied) + 1})"
            copied[name] = masked
        return copied

    def _forget_clean_texts(self) -> None:
        self._clean.clear()
        self._ordinary_keys.clear()
        self._clean_at_count = self._known.count

    def _entry(self, key: Any, owner: Mapping[Any, Any], depth: int) -> tuple[Any, Any]:
        if key in ("value", "Value"):  # A header or a variable may come as {"name": "Authorization", "value": ...}.
            name = next((owner[label] for label in ("name", "key", "Name", "Key") if label in owner), None)
            return key, self._named(name, owner[key], depth)
        name = self.text(key) if type(key) is str else key
        if key in self._clean and not _secrecy_of_key(key):
            self._ordinary_keys.add(key)
        return name, self._named(key, owner[key], depth)

    def _sequence(self, items: list[Any] | tuple[Any, ...], depth: int) -> Any:
        if len(items) == 2 and _is_named_pair(*items):
            masked = [self.data(items[0], depth + 1), self._named(items[0], items[1], depth)]
        else:
            masked = [self.data(item, depth + 1) for item in self._without_secret_options(items)]
        return items if all(new is old for new, old in zip(masked, items, strict=True)) else masked

    def _without_secret_options(self, items: list[Any] | tuple[Any, ...]) -> list[Any] | tuple[Any, ...]:
        """A list may be the words of a command, as in `["psql", "--password", S]`."""
        if not any(type(item) is str and item.startswith("-") for item in items):
            return items
        words = [str(item) if type(item) in (str, int) else "" for item in items]
        line = " ".join(word.translate(_KEEP_AS_ONE_WORD) for word in words)
        starts = list(accumulate((len(word) + 1 for word in words), initial=0))
        masked = list(items)
        for (start, end), is_one in options.find(line):
            if is_one:
                at = bisect_right(starts, start) - 1
                start, end = start - starts[at], end - starts[at]
                option = words[at][:start] or words[at - 1]  # Those of one letter take passwords.
                self._learn(option if option.startswith("--") else "password", words[at][start:end], 0)
                masked[at] = with_masks(words[at], [(start, end)])
        return masked

    def _named(self, name: object, value: Any, depth: int) -> Any:
        secrecy = _secrecy_of_key(name)
        if not secrecy or value is None or isinstance(value, bool):
            return self.data(value, depth + 1)
        name = str(name)
        if not isinstance(value, dict | list | tuple):
            is_one = is_secret(name, str(value))
        elif name == "auth" and not isinstance(value, dict) and len(value) == 2:  # A user's name and a password
            return [self.data(value[0], depth + 1), self._named("password", value[1], depth)]
        else:
            is_one = secrecy is Secrecy.CERTAIN and bool(value) and not _is_schema(value)
        if not is_one:
            return self.data(value, depth + 1)
        self._learn(name, value, depth)
        return MASK

    def _learn(self, name: str, value: Any, depth: int) -> None:
        """Learn what stood under a secret's name. A dict there may also hold such things as a user's name."""
        if isinstance(value, str | int):
            for part in str(value).split("…"):
                if is_secret_elsewhere(name, part):
                    self._known.add(part)
        elif isinstance(value, dict | list | tuple) and depth < _MAX_DEPTH:
            for key, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
                if isinstance(item, dict | list) or secrecy_of(str(key)) or looks_generated(str(item)):
                    self._learn(str(key), item, depth + 1)


def _secrecy_of_key(key: object) -> Secrecy:
    """A sentence or a file's path that happens to end in `token` is not a secret's name."""
    is_name = type(key) is str and len(key) <= 128 and "/" not in key and key.count(" ") <= 2
    return secrecy_of(key) if is_name else Secrecy.NONE


def _is_named_pair(name: object, value: object) -> bool:
    """True for `["Authorization", value]`, but not for a list of two field names."""
    if not isinstance(name, str) or not isinstance(value, str) or name.startswith("-") or not _secrecy_of_key(name):
        return False
    is_field_name = value.isidentifier() and not looks_like_credential(value)
    return name.lower().endswith(("authorization", "cookie")) or not is_field_name


def _is_schema(value: Any) -> bool:
    """The JSON Schema of a `password` parameter gives nothing away."""
    if not isinstance(value, dict) or "value" in value:
        return False
    kind = value.get("type")
    if isinstance(kind, list) or (isinstance(kind, str) and kind.lower() in _SCHEMA_TYPES):
        return True
    return not _SCHEMA_KEYS.isdisjoint(value) and value.keys() - _SCHEMA_KEYS <= {"default", "enum"}
