"""Masking the secrets in a text or in JSON data, and remembering the ones that it gives away."""

from collections.abc import Iterable
from typing import Any

from toolwatch.core import secret_shapes
from toolwatch.core.known_secrets import KnownSecrets
from toolwatch.core.secret_names import is_distinctive, is_secret
from toolwatch.core.secret_shapes import Span, looks_random
from toolwatch.core.text import uncoloured
from toolwatch.core.values import MASK

_CLEAN_TEXTS = 4_096
_CLEAN_CHARS = 120
_MAX_DEPTH = 100
_NOT_TEXT = frozenset({int, float, bool, type(None)})
_SCHEMA_TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
_SCHEMA_KEYS = frozenset({"anyOf", "oneOf", "allOf", "$ref", "description", "title"})


class Scrubber:
    """What holds no secret is returned as the same object, and nothing given is changed. Not thread-safe."""

    def __init__(self) -> None:
        self.known = KnownSecrets()
        self.learned = 0
        """Grows with each new secret: what was masked before then may hold that secret."""
        # Keys and names come again and again, so short texts with no secret are remembered.
        self._clean: set[str] = set()
        self._ordinary_keys: set[str] = set()

    def learn(self, secret: str, *, keep: bool = False) -> None:
        if self.known.add(secret, keep=keep):
            self.learned += 1
            self._forget_clean_texts()

    def may_have_secret(self, text: str) -> bool:
        return secret_shapes.may_have_secret(text) or "\x1b" in text or self.known.may_be_in(text)

    def find(self, text: str, *, learn: bool = True) -> list[Span]:
        spans = list(secret_shapes.find_secrets(text))
        for start, end in spans if learn else ():
            if looks_random(secret := text[start:end]) and is_distinctive(secret) and "…" not in secret:
                self.learn(secret)
        return [*spans, *self.known.find(text)]

    def text(self, text: str) -> str:
        is_short = len(text) <= _CLEAN_CHARS
        if is_short and text in self._clean:
            return text
        if self.may_have_secret(text):
            # A highlighter may put colour codes inside a secret. Text with a secret loses its colours.
            bare = uncoloured(text)
            if spans := self.find(bare):
                return with_masks(bare, spans)
        if is_short:
            if len(self._clean) >= _CLEAN_TEXTS:
                self._forget_clean_texts()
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

    def mapping(self, value: dict[Any, Any], skip: frozenset[str] = frozenset(), depth: int = 0) -> dict[Any, Any]:
        """The values of the keys in `skip` are left as they are."""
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

    def _entry(self, key: Any, owner: dict[Any, Any], depth: int) -> tuple[Any, Any]:
        if key == "value":  # A header or a variable may come as {"name": "Authorization", "value": ...}.
            return key, self._named(owner.get("name", owner.get("key")), owner[key], depth)
        name = self.text(key) if type(key) is str else key
        if key in self._clean and not _is_name(key):
            self._ordinary_keys.add(key)
        return name, self._named(key, owner[key], depth)

    def _sequence(self, value: list[Any] | tuple[Any, ...], depth: int) -> Any:
        masked, name = [], None
        for item in value:
            masked.append(self._named(name, item, depth))
            name = item if type(item) is str and _names_next_item(item, value) else None
        return value if all(new is old for new, old in zip(masked, value, strict=True)) else masked

    def _named(self, name: object, value: Any, depth: int) -> Any:
        if type(name) is str and _is_name(name) and _can_be_secret(value):
            self._learn_all(value, depth)
            return value if value == MASK else MASK
        return self.data(value, depth + 1)

    def _learn_all(self, value: Any, depth: int) -> None:
        """Learn what stood under a secret's name. A dict there may also hold such things as a user's name."""
        if isinstance(value, str):
            for part in value.split("…"):
                if is_distinctive(part):
                    self.learn(part)
        elif isinstance(value, int) and is_distinctive(str(value)):
            self.learn(str(value))
        elif isinstance(value, dict | list | tuple) and depth < _MAX_DEPTH:
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                if isinstance(item, dict | list) or is_secret(str(key)) or looks_random(str(item)):
                    self._learn_all(item, depth + 1)


def with_masks(text: str, spans: Iterable[Span], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]`, with one mask for each run of spans that overlap."""
    end = len(text) if end is None else end
    pieces: list[str] = []
    for low, high in sorted(spans):
        if high <= start or low >= end:
            continue
        if low > start or not pieces:
            pieces += text[start:low], MASK
        start = high
    return "".join(pieces) + text[start:end]


def _is_name(text: str) -> bool:
    """A sentence or a file's path that happens to end in `token` is not a secret's name."""
    return len(text) <= 128 and is_secret(text) and "/" not in text and text.count(" ") <= 2


def _names_next_item(item: str, items: list[Any] | tuple[Any, ...]) -> bool:
    """True for `["Authorization", value]` and `[..., "--password", value]`, but not for a list of field names."""
    if item.startswith("--"):
        return "=" not in item
    if len(items) != 2 or not isinstance(items[1], str) or not _is_name(item):
        return False
    return item.lower().endswith(("authorization", "cookie")) or not _is_field_name(items[1])


def _is_field_name(text: str) -> bool:
    return text.isidentifier() and not looks_random(text) and (is_secret(text) or len(text) <= 16)


def _can_be_secret(value: Any) -> bool:
    """A flag, an empty value and the JSON Schema of a `password` parameter give nothing away."""
    if isinstance(value, dict) and "value" not in value:
        return bool(value) and not _is_schema(value)
    return value is not None and not isinstance(value, bool) and value not in ("", [])


def _is_schema(value: dict[Any, Any]) -> bool:
    kind = value.get("type")
    if isinstance(kind, list) or (isinstance(kind, str) and kind.lower() in _SCHEMA_TYPES):
        return True
    return not _SCHEMA_KEYS.isdisjoint(value) and value.keys() - _SCHEMA_KEYS <= {"default", "enum"}
