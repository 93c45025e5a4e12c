"""Finding the secrets in a reply. The texts at one place in its documents are joined, as a program joins deltas."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from toolwatch.masking.masker import Masker
from toolwatch.masking.names import is_secret, secrecy_of
from toolwatch.values.json_data import MASK

_DATA = frozenset({"input", "args", "arguments", "tools", "metadata", "error"})
"""Below these is the program's own data, which is searched as a call's arguments are."""
_SPELLING = frozenset({"logprobs", "logprobsResult"})
"""Below these a `token` is part of a word, and the reply's text is repeated in forms that cannot be masked."""
_OPAQUE = frozenset(
    {"id", "call_id", "item_id", "obfuscation", "signature", "thoughtSignature", "thought_signature", "embedding"}
    | {"encrypted_content", "encrypted_index", "redactedContent", "data", "object", "type", "model"}
)
"""Names and random text, which has a secret's shape now and then. Only known secrets are looked for there."""
_TELL_TEXTS_APART = ("type", "index", "output_index", "contentBlockIndex", "thought")


class VariablePart(NamedTuple):
    """What one delta held of the value of a variable of the environment."""

    name: str
    start: int
    end: int | None
    escaped: bool
    """The value stood in JSON text, such as a call's arguments."""


class _PlacedText(NamedTuple):
    document: int
    holder: Any
    key: str | int
    value: str


class ReplySecrets:
    """It changes the documents that it is given."""

    def __init__(self, documents: list[Any], masker: Masker) -> None:
        self._masker = masker
        self._texts: dict[tuple[object, ...], list[_PlacedText]] = defaultdict(list)
        self._data: list[Any] = []
        self._spells_tokens = False
        self.changed: set[int] = set()
        """The numbers of the documents."""
        for number, document in enumerate(documents):
            self._collect(number, documents, number, document, ("",))

    def take_out(self, hole_for: Callable[[VariablePart], str]) -> bool:
        """Put a hole in place of each secret of the environment. Returns whether no other secret is left."""
        joined = [(texts, list(self._variables_in(texts))) for texts in self._texts.values()]
        for texts, variables in joined:
            self._replace(texts, variables, lambda part: "" if part.start else MASK)
        if any(map(self._holds_secret, self._texts)) or any(map(self._data_holds_secret, self._data)):
            return False
        for texts, variables in joined:
            self._replace(texts, variables, hole_for)
        return not (self.changed and self._spells_tokens)

    def _collect(self, document: int, holder: Any, key: str | int, value: Any, place: tuple[object, ...]) -> None:
        if isinstance(value, str):
            self._texts[place].append(_PlacedText(document, holder, key, value))
        elif isinstance(value, dict | list) and value:
            if key in _DATA:
                self._data.append(value)
            self._spells_tokens |= key in _SPELLING
            if isinstance(value, list):
                for at, item in enumerate(value):
                    self._collect(document, value, at, item, place)
            else:
                # Only a call's first delta has a type, and it may hold the beginning of the arguments.
                names = _TELL_TEXTS_APART[1:] if "function" in value else _TELL_TEXTS_APART
                marks = tuple(str(value[name]) for name in names if value.get(name))
                for name, item in value.items():
                    self._collect(document, value, name, item, (*place, marks, name))

    def _variables_in(self, texts: list[_PlacedText]) -> Iterator[tuple[int, int, str, bool]]:
        text, done = "".join(it.value for it in texts), 0
        for start, end in sorted(self._masker.find(text, known_only=True), key=lambda span: (span[0], -span[1])):
            secret = plain = text[start:end]
            if not self._masker.variable_holding(secret):
                with suppress(ValueError):
                    plain = json.loads(f'"{secret}"')
            if start >= done and (name := self._masker.variable_holding(plain)):
                done = end
                yield start, end, name, plain != secret

    def _replace(
        self, texts: list[_PlacedText], variables: list[tuple[int, int, str, bool]], by: Callable[[VariablePart], str]
    ) -> None:
        waiting, high = variables[::-1], 0
        for text in texts if variables else ():
            low, high = high, high + len(text.value)
            pieces, at = list[str](), 0
            while waiting and waiting[-1][0] < high:
                start, end, name, escaped = waiting[-1]
                part = VariablePart(name, max(low - start, 0), high - start if end > high else None, escaped)
                pieces += text.value[at : max(start - low, 0)], by(part)
                at = end - low
                if end > high:
                    break
                waiting.pop()
            if pieces:
                text.holder[text.key] = "".join(pieces) + text.value[at:]
                self.changed.add(text.document)

    def _holds_secret(self, place: tuple[object, ...]) -> bool:
        pieces = [text.holder[text.key] for text in self._texts[place]]
        joined = "".join(pieces)
        if place[-1] in _OPAQUE:
            return bool(self._masker.find(joined, known_only=True))
        name = str(place[-1])
        may_name_secret = secrecy_of(name) and name != "prompt_cache_key" and _SPELLING.isdisjoint(place)
        if may_name_secret and any(_without_scheme(it) != MASK and is_secret(name, it) for it in pieces):
            return True
        if joined.startswith(("{", "[")):
            with suppress(ValueError):
                return self._data_holds_secret(json.loads(joined))
        # Long pieces are also searched one by one, since the patterns for secrets match only at the start of a word.
        return any(map(self._text_holds_secret, (joined, "\n".join(dict.fromkeys(filter(_is_long, pieces))))))

    def _text_holds_secret(self, text: str) -> bool:
        text = _without_scheme(text)
        return any(text[start:end] != MASK for start, end in self._masker.find(text))

    def _data_holds_secret(self, data: object) -> bool:
        text = _without_scheme(json.dumps(data, ensure_ascii=False))
        data = json.loads(text)
        return bool(self._masker.find(text, known_only=True)) or Masker().mask_data(data) != data


def _is_long(text: str) -> bool:
    return len(text) >= 16


def _without_scheme(text: str) -> str:
    """Drop `Bearer` before a masked secret, so that the pair is not found as a secret again."""
    return text.replace(f"Bearer {MASK}", MASK)
